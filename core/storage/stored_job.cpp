#include "core/storage/stored_job.h"

namespace lullwork {

StoredOutput run_into(Trainer& trainer, TrainerRequest request, const BlobFolder& outputs, const std::stop_token& stop,
                      const ProgressCallback& progress) {
  const ScratchFolder scratch(outputs.incoming_folder());
  request.output_folder = scratch.path();
  const TrainerDone done = trainer.run(request, stop, progress);

  StoredOutput output{.scores = done.scores, .ids = done.ids};
  for (const std::string& name : done.blobs) {
    output.blobs[name] = describe_file(scratch.path() / name);
    outputs.adopt(scratch.path() / name, output.blobs[name]);
  }
  return output;
}

StoredOutput run_on_blobs(Trainer& trainer, const Job& job, const BlobFolder& blobs, const std::stop_token& stop,
                          const ProgressCallback& progress) {
  TrainerRequest request{.job = job};
  for (const std::string& hash : input_blobs(job)) request.files[hash] = blobs.path_of(hash);
  return run_into(trainer, std::move(request), blobs, stop, progress);
}

}  // namespace lullwork
