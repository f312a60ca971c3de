// What an owner does with a model: measure it on data, and let it write.
#pragma once

#include "core/owner/create/draft.h"
#include "core/owner/project/round_choice.h"
#include "core/storage/stored_job.h"

namespace lullwork {

struct Evaluation {
  // In nats a token.
  double loss = 0;
  int64_t tokens = 0;
  double bytes_per_token = 1;
  CorpusReport report;
  // Of a mixture: the smallest share of a layer's choices that an expert got.
  std::optional<double> least_load;
  // If asked for: the share of answers that the model would write exactly.
  std::optional<double> exact_match;
};

struct Sampling {
  std::string prompt;
  // The prompt is a user's message, and the model answers it.
  bool chat = false;
  int64_t max_tokens = 200;
  double temperature = 0.8;
  int64_t seed = 0;
};

struct Writing {
  // They need not be valid UTF-8.
  std::string bytes;
  std::vector<uint32_t> ids;
  // The weight of each expert that the prompt chose, by its number from 1.
  std::map<int64_t, double> experts;
};

struct ModelChoice {
  // A project folder, a Hugging Face folder or a hub name.
  std::string model;
  // Only a project has rounds.
  RoundChoice round;
  std::string chat_template;
  // Of experts: one alone, counted from 1; or how many are mixed.
  std::optional<int64_t> expert;
  std::optional<int64_t> top_k;
};

// It has its own copy of a project's weights, so that the project may go on training meanwhile.
class OpenModel {
 public:
  OpenModel(const ModelChoice& choice, CreationWatch watch);

  // `context` is the length of the rows. Without it, a project's own, and otherwise 1,024 at most.
  Evaluation evaluate(const std::vector<Path>& data, std::optional<int64_t> context, const TrainerOptions& trainer,
                      bool counts_matches = false, const ReadOptions& reading = {}) const;
  Writing generate(const Sampling& sampling, const TrainerOptions& trainer) const;

 private:
  void open_project(const ModelChoice& choice);
  void open_expert_set(const ModelChoice& choice);
  // Returns the name by which a job can read it.
  std::string refer_to(const Path& file);
  void open_pretrained(const ModelChoice& choice);
  StoredOutput run(const Job& job, const TrainerOptions& trainer, const ProgressCallback& progress) const;

  CreationWatch watch_;
  ScratchFolder scratch_;
  BlobFolder blobs_;
  Tokenizer tokenizer_ = Tokenizer::of_bytes();
  ModelRef model_;
  // These are large and never change, so they are read where they lie.
  std::map<std::string, Path> base_files_;
  std::shared_ptr<const ScratchFolder> pins_;
};

}  // namespace lullwork
