// Runs jobs on a device. Each kind of job has its runner in a file of its own in jobs/.
#pragma once

#include <functional>

#include "core/engine/backend/device.h"
#include "core/jobs/trainer_messages.h"
#include "core/tensors/files/streamed_snapshot.h"

namespace lullwork {

// Gives a running job its device, its inputs and its outputs.
struct JobContext {
  const Device& device;
  // The returned bytes stay valid until the job ends.
  std::function<std::string_view(const Hash& hash)> read_blob;
  std::function<void(int64_t done, int64_t total)> report_progress = [](int64_t, int64_t) {};
  std::optional<CheckpointConfig> checkpoint;
  // A job writes an output blob through this function if the blob is too large to hold in memory.
  PartWriter write_part;
  // Releases the memory of the blobs that have been read. Their bytes stay valid, and are paged in again on use.
  std::function<void()> drop_read_pages = [] {};
  std::function<void(uint32_t id)> report_token = [](uint32_t) {};
};

// Runs the job again in fp32 if the model overflows fp16 and the device allows it. Throws ShortOfMemory if the device
// has too little free memory.
JobOutput run_job(const Job& job, const JobContext& context);

}  // namespace lullwork
