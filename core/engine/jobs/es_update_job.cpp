// Encodes a round's scores as an update, and applies the update to the weights just as any volunteer does.
#include "core/engine/jobs/runners.h"
#include "core/tensors/updates/evolution_strategies.h"
#include "core/tensors/updates/update_chain.h"

namespace lullwork {

JobOutput run(const EsUpdateJob& job, const JobContext& context) {
  const std::string update = encode_es_update(job.update);
  const std::string_view before = context.read_blob(job.weights);
  write_updated(before, {update}, [&](int64_t offset, std::string_view bytes) {
    context.write_part("weights", offset, bytes);
    context.report_progress(offset + std::ssize(bytes), std::ssize(before));
  });
  return {.blobs = {{"update", update}}};
}

}  // namespace lullwork
