// What an owner does with a model: export it, measure it on text, and let it write.
#pragma once

#include "core/base/log.h"
#include "core/runner/trainer.h"
#include "core/storage/blob_folder.h"

namespace lullwork {

struct Evaluation {
  // In nats a token.
  double loss = 0;
  int64_t tokens = 0;
};

struct Sampling {
  std::string prompt;
  int64_t max_tokens = 200;
  double temperature = 0.8;
  int64_t seed = 0;
};

// A private copy of a model, so that a project may go on training meanwhile.
class OpenModel {
 public:
  // A project folder or a Hugging Face folder.
  explicit OpenModel(const Path& folder);

  void export_hugging_face(const Path& target) const;
  Evaluation evaluate(const std::vector<Path>& data, const TrainerOptions& trainer, const Log& log,
                      const ProgressCallback& progress, const std::stop_token& stop) const;
  // The bytes that follow the prompt. They need not be valid UTF-8.
  std::string generate(const Sampling& sampling, const TrainerOptions& trainer, const std::stop_token& stop) const;

 private:
  ScratchFolder scratch_;
  BlobFolder blobs_;
  ModelRef model_;
};

}  // namespace lullwork
