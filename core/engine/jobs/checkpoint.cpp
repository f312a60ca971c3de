#include "core/engine/jobs/checkpoint.h"

#include <nlohmann/json.hpp>

#include "core/base/binary.h"
#include "core/base/error.h"
#include "core/base/files/durable_files.h"
#include "core/base/random.h"
#include "core/jobs/job_json.h"
#include "core/tensors/files/safetensors.h"

namespace lullwork {
namespace {

constexpr std::string_view magic = "LWCP";
constexpr uint32_t version = 2;

// A flipped bit in a checkpoint would give a wrong delta, for which an honest volunteer could be quarantined. Each
// step is a bijection, so a change within any one word always changes the sum. The trainers link no crypto library.
uint64_t checksum_of(std::string_view bytes) {
  uint64_t sum = bytes.size();
  for (; bytes.size() >= sizeof sum; bytes.remove_prefix(sizeof sum))
    sum = Random(sum).next() + number_at<uint64_t>(bytes, 0);
  return stream_for(sum, 0, bytes).next();
}

}  // namespace

Checkpoints::Checkpoints(std::optional<CheckpointPlan> plan, const TrainJob& job, DeviceModel& model)
    : plan_(std::move(plan)), job_text_(to_text(job_to_json(job))), steps_(job.steps()), model_(model) {}

int64_t Checkpoints::resume() {
  if (!plan_ || !std::filesystem::exists(plan_->file)) return 0;
  try {
    const std::string bytes = read_file(plan_->file);
    if (bytes.size() < sizeof(uint64_t)) return 0;
    // Version 1 has no checksum.
    const bool has_checksum = number_at<uint32_t>(bytes, magic.size()) != 1;
    const std::string_view content(bytes.data(), bytes.size() - (has_checksum ? sizeof(uint64_t) : 0));
    if (has_checksum && number_at<uint64_t>(bytes, content.size()) != checksum_of(content)) return 0;
    BinaryReader reader(content, "checkpoint");
    reader.expect_header(magic, version);
    const auto steps_taken = reader.number<int64_t>();
    if (reader.take(reader.number<uint64_t>()) != job_text_ || steps_taken < 1 || steps_taken >= steps_) return 0;
    model_.restore_training_state(view_safetensors(reader.rest()), steps_taken);
    return steps_taken;
  } catch (const Error&) {
    return 0;
  }
}

void Checkpoints::save_if_due(int64_t steps_taken) {
  if (!plan_ || steps_taken == steps_) return;
  if (unsaved_.seconds() * plan_->bytes_per_second < static_cast<double>(model_.training_state_bytes())) return;
  std::string bytes(magic);
  append_number(bytes, version);
  append_number(bytes, steps_taken);
  append_number(bytes, uint64_t{job_text_.size()});
  bytes += job_text_;
  bytes += encode_safetensors(model_.training_state());
  append_number(bytes, checksum_of(bytes));
  try {
    write_file_durably(plan_->file, bytes);
  } catch (const Error&) {
    // The unit itself can still finish on a disk that is nearly full.
    plan_.reset();
  }
  unsaved_ = {};
}

}  // namespace lullwork
