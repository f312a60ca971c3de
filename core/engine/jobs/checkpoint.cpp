#include "core/engine/jobs/checkpoint.h"

#include "core/base/binary.h"
#include "core/base/error.h"
#include "core/base/files/durable_files.h"
#include "core/base/random.h"
#include "core/jobs/job_json.h"
#include "core/tensors/files/safetensors.h"

namespace lullwork {
namespace {

constexpr std::string_view checkpoint_magic = "LWCP";
constexpr uint32_t checkpoint_version = 2;

// A flipped bit in a checkpoint would give a wrong delta, for which an honest volunteer could be quarantined. Each
// step is a bijection, so a change within any one word always changes the sum. SHA-256 is not used, because the
// trainers link no crypto library.
uint64_t checksum_of(std::string_view bytes) {
  uint64_t sum = bytes.size();
  for (; bytes.size() >= sizeof sum; bytes.remove_prefix(sizeof sum))
    sum = Random(sum).next() + number_at<uint64_t>(bytes, 0);
  return random_stream(sum, 0, bytes).next();
}

}  // namespace

Checkpointer::Checkpointer(std::optional<CheckpointConfig> config, const TrainJob& job, DeviceModel& model)
    : config_(std::move(config)), job_text_(job_to_text(job)), steps_(job.steps()), model_(model) {}

int64_t Checkpointer::resume() {
  if (!config_ || !std::filesystem::exists(config_->file)) return 0;
  try {
    const std::string bytes = read_file(config_->file);
    if (bytes.size() < sizeof(uint64_t)) return 0;
    // Version 1 has no checksum.
    const bool has_checksum = number_at<uint32_t>(bytes, checkpoint_magic.size()) != 1;
    const std::string_view content(bytes.data(), bytes.size() - (has_checksum ? sizeof(uint64_t) : 0));
    if (has_checksum && number_at<uint64_t>(bytes, content.size()) != checksum_of(content)) return 0;
    BinaryReader reader(content, "checkpoint");
    reader.expect_header(checkpoint_magic, checkpoint_version);
    const auto steps_taken = reader.number<int64_t>();
    if (reader.take(reader.number<uint64_t>()) != job_text_ || steps_taken < 1 || steps_taken >= steps_) return 0;
    model_.restore_training_state(view_safetensors(reader.rest()), steps_taken);
    return steps_taken;
  } catch (const Error&) {
    return 0;
  }
}

void Checkpointer::save_if_due(int64_t steps_taken) {
  if (!config_ || steps_taken == steps_) return;
  if (unsaved_.seconds() * config_->bytes_per_second < static_cast<double>(model_.training_state_bytes())) return;
  std::string bytes(checkpoint_magic);
  append_number(bytes, checkpoint_version);
  append_number(bytes, steps_taken);
  append_number(bytes, uint64_t{job_text_.size()});
  bytes += job_text_;
  bytes += encode_safetensors(model_.training_state());
  append_number(bytes, checksum_of(bytes));
  try {
    write_file_durably(config_->file, bytes);
  } catch (const Error&) {
    // The unit itself can still finish on a disk that is nearly full.
    config_.reset();
  }
  unsaved_ = {};
}

}  // namespace lullwork
