// A ModelRunner opens a model that an owner names, and evaluates it on data or generates text with it.
#pragma once

#include "core/owner/admin/pinned_blobs.h"
#include "core/owner/create/draft.h"
#include "core/owner/project/round_choice.h"
#include "core/runner/lazy_trainer.h"
#include "core/storage/stored_job.h"

namespace lullwork {

struct Evaluation {
  // The loss is in nats a token.
  double loss = 0;
  int64_t tokens = 0;
  double bytes_per_token = 1;
  CorpusReport report;
  // For a mixture of experts, this is the smallest fraction of a layer's tokens that were routed to any one expert.
  std::optional<double> min_expert_load;
  // If it was asked for, this is the fraction of the answers that the model would write exactly.
  std::optional<double> exact_match;
  // Pairs have these two, and their loss is DPO's: the mean reward margin, and the share of positive margins.
  std::optional<double> reward_margin;
  std::optional<double> reward_accuracy;
};

struct SamplingOptions {
  std::string prompt;
  // If true, the prompt is a user's message, and the model answers it.
  bool chat = false;
  int64_t max_tokens = 200;
  double temperature = 0.8;
  int64_t seed = 0;
};

struct Generation {
  // The bytes need not be valid UTF-8.
  std::string bytes;
  std::vector<uint32_t> ids;
  // This maps the number of each expert that the prompt chose, counting from 1, to its weight.
  std::map<int64_t, double> experts;
};

struct ModelChoice {
  // The model is a project folder, a member's copy of a project's model, a Hugging Face folder or a hub name.
  std::string model;
  // Only a project has rounds.
  RoundChoice round;
  std::string chat_template;
  // For a set of experts, `expert` picks a single one, counting from 1, and `top_k` says how many are mixed otherwise.
  std::optional<int64_t> expert;
  std::optional<int64_t> top_k;
};

// Returns the shape with the longest context in which Lullwork generates with it.
ModelShape shape_for_generating(ModelShape shape);

// The runner has its own copy of a project's weights, so that the project may go on training meanwhile. Its trainer
// starts with the first job.
class ModelRunner {
 public:
  ModelRunner(const ModelChoice& choice, TrainerOptions trainer, CreationMonitor monitor);

  // `context` is the length of a row. The default is a project's own, and for any other model 1,024 at most.
  Evaluation evaluate(const std::vector<Path>& data, std::optional<int64_t> context, bool exact_match = false,
                      const ReadOptions& read_options = {});
  Generation generate(const SamplingOptions& sampling);

  // These serve code that makes jobs of its own. A job's inputs and outputs lie in blobs().
  const Tokenizer& tokenizer() const { return tokenizer_; }
  const ModelRef& model() const { return model_; }
  const BlobFolder& blobs() const { return blobs_; }
  StoredOutput run(const Job& job, const ProgressCallback& progress);
  // Runs a job that reports its tokens as they come. A stop ends the trainer, and the next job starts another.
  std::vector<uint32_t> stream(const GenerateJob& job, const TokenCallback& on_token, const std::stop_token& stop);
  // Returns true if the model answers messages, and false if it only continues texts.
  bool converses() const { return converses_; }
  bool has_first_model() const { return static_cast<bool>(find_first_weights_); }
  // Returns the model as it was before the project trained it. Throws an Error if there is none.
  ModelRef first_model();
  // Replaces the trainer by one with these options.
  void use_trainer(TrainerOptions options);
  // Returns the snapshots of the round that was opened, if the model is a project's and no set of experts.
  const std::vector<Hash>& project_weights() const { return project_weights_; }

 private:
  void open_project(const ModelChoice& choice);
  void open_expert_set(const ModelChoice& choice);
  // Returns the name by which a job can read the file.
  Hash add_file_in_place(const Path& file);
  void open_pretrained(const ModelChoice& choice);
  void open_kept(const ModelChoice& choice);
  TrainerRequest request_for(const Job& job) const;

  CreationMonitor monitor_;
  ScratchFolder scratch_;
  BlobFolder blobs_;
  Tokenizer tokenizer_ = Tokenizer::of_bytes();
  ModelRef model_;
  bool converses_ = false;
  std::function<Path()> find_first_weights_;
  std::optional<Hash> first_weights_;
  double preference_beta_ = usual_preference_beta;
  std::vector<Hash> project_weights_;
  // These files are large and never change, so they are not copied.
  std::map<Hash, Path> files_in_place_;
  std::shared_ptr<const PinnedBlobs> pins_;
  // This is the last member, so that the trainer ends before the files that it reads are deleted.
  LazyTrainer trainer_;
};

}  // namespace lullwork
