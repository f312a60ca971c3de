// Runs a job whose inputs lie in a blob folder, and stores what it makes there.
#pragma once

#include "core/runner/trainer.h"
#include "core/storage/blob_folder.h"

namespace lullwork {

struct StoredOutput {
  std::map<std::string, BlobRef> blobs;
  Scores scores;
  std::vector<uint32_t> ids;
};

// For inputs that lie elsewhere. It chooses the request's output folder.
StoredOutput run_into(Trainer& trainer, TrainerRequest request, const BlobFolder& outputs, const std::stop_token& stop,
                      const ProgressCallback& progress);

// Its outputs only pass through the folder's disk.
JobOutput run_in_memory(Trainer& trainer, TrainerRequest request, const BlobFolder& scratch_in,
                        const std::stop_token& stop, const ProgressCallback& progress);

StoredOutput run_on_blobs(Trainer& trainer, const Job& job, const BlobFolder& blobs, const std::stop_token& stop,
                          const ProgressCallback& progress = {});

}  // namespace lullwork
