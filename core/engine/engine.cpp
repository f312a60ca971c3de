#include "core/engine/engine.h"

#include <c10/util/Exception.h>

#include "core/base/error.h"

namespace lullwork {

JobOutput run_job(const Job& job, const JobContext& context) {
  try {
    return std::visit([&](const auto& any) { return run(any, context); }, job);
  } catch (const c10::OutOfMemoryError&) {
    fail("{} has too little free memory for this model.", context.device.name);
  } catch (const c10::Error& error) {
    fail("libtorch failed on {}: {}", context.device.name, error.what_without_backtrace());
  }
}

}  // namespace lullwork
