#include "core/storage/stored_job.h"

namespace lullwork {

StoredOutput run_on_blobs(Trainer& trainer, const Job& job, const BlobFolder& blobs, const std::stop_token& stop,
                          const ProgressCallback& progress) {
  const ScratchFolder scratch(blobs.incoming_folder());
  TrainerRequest request{.job = job, .output_folder = scratch.path()};
  for (const std::string& hash : input_blobs(job)) request.files[hash] = blobs.path_of(hash);
  const TrainerDone done = trainer.run(request, stop, progress);

  StoredOutput output{.scores = done.scores, .ids = done.ids};
  for (const std::string& name : done.blobs) {
    output.blobs[name] = describe_file(scratch.path() / name);
    blobs.adopt(scratch.path() / name, output.blobs[name]);
  }
  return output;
}

}  // namespace lullwork
