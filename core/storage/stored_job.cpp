#include "core/storage/stored_job.h"

#include "core/base/process/parallel.h"

namespace lullwork {

StoredOutput run_into(Trainer& trainer, TrainerRequest request, const BlobFolder& outputs, const std::stop_token& stop,
                      const ProgressCallback& progress) {
  const ScratchFolder scratch(outputs.incoming_folder());
  request.output_folder = scratch.path();
  const TrainerDone done = trainer.run(request, stop, progress);

  StoredOutput output{.scores = done.scores, .ids = done.ids};
  for (const std::string& name : done.blobs) output.blobs[name] = {};
  // With a thread for each output, one can be hashed while another waits for the disk.
  parallel_for(done.blobs.size(), static_cast<int>(done.blobs.size()), [&](size_t i) {
    const Path file = scratch.path() / done.blobs[i];
    outputs.adopt(file, output.blobs.at(done.blobs[i]) = describe_file(file));
  });
  return output;
}

JobOutput run_in_memory(Trainer& trainer, TrainerRequest request, const BlobFolder& scratch_in,
                        const std::stop_token& stop, const ProgressCallback& progress) {
  const ScratchFolder scratch(scratch_in.incoming_folder());
  request.output_folder = scratch.path();
  const TrainerDone done = trainer.run(request, stop, progress);
  JobOutput output{.scores = done.scores};
  for (const std::string& name : done.blobs) output.blobs[name] = read_file(scratch.path() / name);
  return output;
}

StoredOutput run_on_blobs(Trainer& trainer, const Job& job, const BlobFolder& blobs, const std::stop_token& stop,
                          const ProgressCallback& progress) {
  TrainerRequest request{.job = job};
  for (const Hash& hash : input_blobs(job)) request.files[hash] = blobs.path_of(hash);
  return run_into(trainer, std::move(request), blobs, stop, progress);
}

}  // namespace lullwork
