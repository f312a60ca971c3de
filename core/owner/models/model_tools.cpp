#include "core/owner/models/model_tools.h"

#include "core/crypto/sha256.h"
#include "core/owner/models/expert_set.h"
#include "core/owner/models/model_tokenizer.h"
#include "core/owner/project/project_folder.h"
#include "core/tensors/files/safetensors.h"

namespace lullwork {
namespace {

constexpr int64_t usual_context = 1024;
constexpr int64_t longest_window = 8192;

}  // namespace

OpenModel::OpenModel(const ModelChoice& choice, CreationWatch watch)
    : watch_(std::move(watch)), blobs_(scratch_.path()) {
  refuse_preset(choice.model);
  if (choice.expert || choice.top_k || has_experts(choice.model)) {
    open_expert_set(choice);
  } else if (ProjectFolder::is_project(choice.model)) {
    open_project(choice);
  } else {
    open_pretrained(choice);
  }
}

void OpenModel::open_project(const ModelChoice& choice) {
  const ProjectFolder project(choice.model);
  tokenizer_ = tokenizer_named(choice.model, choice.chat_template);
  model_ = whole_model(project.settings().model, blobs_.add(project.kept_round(choice.round).snapshot).hash,
                       project.data().base);
  for (const std::string& hash : model_.base) base_files_[hash] = project.sound_blob(hash);
}

void OpenModel::open_pretrained(const ModelChoice& choice) {
  if (!std::holds_alternative<BestRound>(choice.round))
    fail<UsageError>("Only a project has rounds, and {} is none.", choice.model);
  PretrainedModel pretrained = find_pretrained(choice.model, watch_.of_download());
  tokenizer_ = Tokenizer::from_folder(pretrained.folder, choice.chat_template);
  require_room_for(tokenizer_, pretrained.shape);
  fetch_weights(pretrained, watch_.of_download());
  pretrained.shape.context = std::min(pretrained.shape.context, usual_context);
  pretrained.shape.separate_documents = tokenizer_.end_token().has_value();
  model_ = whole_model(pretrained.shape, blobs_.add(encode_safetensors({})).hash);
  for (const Path& file : pretrained.weight_files) model_.base.push_back(refer_to(file));
}

void OpenModel::open_expert_set(const ModelChoice& choice) {
  const ExpertSet set = open_experts(choice.model, choice.round);
  pins_ = set.pins;
  tokenizer_ = Tokenizer::from_folder(set.tokenizer_folder, choice.chat_template);
  model_ = whole_model(set.shape, refer_to(set.experts[set.index_of(choice.expert.value_or(1))]));
  for (const Path& file : set.base) model_.base.push_back(refer_to(file));
  if (choice.expert) return;
  Routing& routing = model_.routing.emplace(Routing{.router = refer_to(set.router), .mixing = set.mixing});
  routing.mixing.top_k = choice.top_k.value_or(set.mixing.top_k);
  for (const Path& file : set.experts) routing.experts.push_back(refer_to(file));
}

// The trainer takes a hash only as a name, and hashing gigabytes would take longer than the job.
std::string OpenModel::refer_to(const Path& file) {
  return base_files_.emplace(sha256(file.string()), file).first->first;
}

StoredOutput OpenModel::run(const Job& job, const TrainerOptions& trainer, const ProgressCallback& progress) const {
  TrainerRequest request{.job = job};
  for (const std::string& hash : input_blobs(job)) {
    request.files[hash] =
        std::filesystem::absolute(base_files_.contains(hash) ? base_files_.at(hash) : blobs_.path_of(hash));
  }
  Trainer process(trainer, watch_.stop);
  return run_into(process, std::move(request), blobs_, watch_.stop, progress);
}

Evaluation OpenModel::evaluate(const std::vector<Path>& data, std::optional<int64_t> context,
                               const TrainerOptions& trainer, bool counts_matches, const ReadOptions& reading) const {
  if (counts_matches && model_.routing)
    fail<UsageError>("Exact matches are counted for one model. Name one of the experts with --expert.");
  ModelRef model = model_;
  model.shape.stated_positions = model.shape.positions();
  model.shape.context = context.value_or(model.shape.context);
  validate(model.shape);
  const ScratchFolder work(scratch_.path());
  const TokenisedCorpus corpus(
      {.data = data, .tokenizer = tokenizer_, .context = model.shape.context, .reading = reading},
      TokenisedCorpus::Split::all_held_out, work.path(), watch_.of_corpus("Reading the data"));
  if (corpus.report().conversations > 0) model.shape.separate_documents = true;
  if (counts_matches && corpus.report().conversations == 0)
    fail("Exact matches need data with answers, and this has only text.");
  const EvaluateJob job{model, corpus.write_held_out(model.shape, blobs_, {.stop = watch_.stop}), std::nullopt,
                        counts_matches};
  const Scores scores = run(job, trainer, watch_.of_corpus("Measuring").progress).scores;
  if (!scores.contains("loss")) fail("The loss is not finite: the model has diverged.");
  const auto any = [&](const char* name) {
    return scores.contains(name) ? std::optional(scores.at(name)) : std::nullopt;
  };
  return {scores.at("loss"),        static_cast<int64_t>(scores.at("tokens")),
          corpus.bytes_per_token(), corpus.report(),
          any("least_load"),        any("exact_match")};
}

Writing OpenModel::generate(const Sampling& sampling, const TrainerOptions& trainer) const {
  GenerateJob job{.model = model_,
                  .prompt = sampling.chat ? tokenizer_.prompt(Conversation{{"user", sampling.prompt}})
                                          : tokenizer_.prompt(sampling.prompt),
                  .max_tokens = sampling.max_tokens,
                  .temperature = sampling.temperature,
                  .seed = sampling.seed,
                  .stop = tokenizer_.stop_tokens()};
  ModelShape& shape = job.model.shape;
  shape.context = std::max(shape.context, std::min(shape.positions(), longest_window));
  const StoredOutput output = run(job, trainer, {});
  Writing writing{decode_known(tokenizer_, output.ids), output.ids};
  for (const auto& [index, weight] : output.scores) writing.experts[std::stoll(index) + 1] = weight;
  return writing;
}

}  // namespace lullwork
