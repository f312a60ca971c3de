// These functions run a job on a trainer and collect its outputs through a blob folder.
#pragma once

#include "core/runner/trainer.h"
#include "core/storage/blob_folder.h"

namespace lullwork {

struct StoredOutput {
  std::map<std::string, BlobRef> blobs;
  Scores scores;
  std::vector<uint32_t> ids;
};

// Runs a request that already names its input files, and stores the outputs in the folder. It sets the request's output
// folder itself.
StoredOutput run_into(Trainer& trainer, TrainerRequest request, const BlobFolder& outputs, const std::stop_token& stop,
                      const ProgressCallback& progress);

// Runs a request and returns its outputs in memory. They only pass through the folder's disk.
JobOutput run_in_memory(Trainer& trainer, TrainerRequest request, const BlobFolder& scratch_in,
                        const std::stop_token& stop, const ProgressCallback& progress);

// Runs a job whose inputs lie in the folder, and stores its outputs there too.
StoredOutput run_on_blobs(Trainer& trainer, const Job& job, const BlobFolder& blobs, const std::stop_token& stop,
                          const ProgressCallback& progress = {});

}  // namespace lullwork
