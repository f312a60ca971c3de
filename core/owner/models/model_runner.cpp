#include "core/owner/models/model_runner.h"

#include "core/base/files/mapped_file.h"
#include "core/corpus/tokenized_corpus.h"
#include "core/crypto/sha256.h"
#include "core/models/export/chat_frame.h"
#include "core/owner/models/expert_set.h"
#include "core/owner/models/kept_models.h"
#include "core/owner/models/model_tokenizer.h"
#include "core/owner/project/project_folder.h"
#include "core/tensors/files/safetensors.h"

namespace lullwork {
namespace {

constexpr int64_t default_context = 1024;
constexpr int64_t max_generation_context = 8192;

}  // namespace

ModelShape shape_for_generating(ModelShape shape) {
  shape.context = std::max(shape.context, std::min(shape.usual_positions(), max_generation_context));
  return shape;
}

ModelRunner::ModelRunner(const ModelChoice& choice, TrainerOptions trainer, CreationMonitor monitor)
    : monitor_(std::move(monitor)), blobs_(scratch_.path()), trainer_(std::move(trainer)) {
  refuse_preset(choice.model);
  if (KeptModel::is_in(choice.model)) {
    open_kept(choice);
  } else if (choice.expert || choice.top_k || has_experts(choice.model)) {
    open_expert_set(choice);
  } else if (ProjectFolder::is_project(choice.model)) {
    open_project(choice);
  } else {
    open_pretrained(choice);
  }
  converses_ = converses_ || has_chat_template(tokenizer_);
  if (!ProjectFolder::is_project(choice.model)) return;
  const ProjectFolder project(choice.model);
  converses_ = converses_ || project.data().chats;
  find_first_weights_ = [folder = project.path(), hash = project.data().first_weights] {
    return ProjectFolder(folder).verified_blob(hash);
  };
}

void ModelRunner::open_kept(const ModelChoice& choice) {
  if (!std::holds_alternative<BestRound>(choice.round) || !choice.chat_template.empty())
    fail<UsageError>(
        "A member's copy of a model has one round and one chat template. Leave out --round and --chat-template.");
  const KeptModel kept(choice.model);
  const ModelOffer& offer = kept.offer();
  tokenizer_ = tokenizer_of(kept);
  const auto in_place = [&](const BlobRef& blob) { return add_file_in_place(kept.verified_file(blob)); };
  // An update of the copy deletes these weights, perhaps in the middle of a chat, unless they are the final ones.
  const auto held = [&](const BlobRef& blob) {
    return offer.finished ? in_place(blob) : blobs_.add(MappedFile(kept.verified_file(blob)).bytes()).hash;
  };
  const bool must_be_joined = choice.expert || (!offer.router && offer.weights.size() > 1);
  model_ = whole_model(offer.shape, must_be_joined
                                        ? blobs_.add(encode_safetensors(trained_tensors_of(kept, choice.expert))).hash
                                        : held(offer.weights.front()));
  for (const BlobRef& blob : offer.base) model_.base.push_back(in_place(blob));
  if (offer.router && !choice.expert) {
    Routing& routing = model_.routing.emplace(Routing{.router = in_place(*offer.router), .mixing = offer.mixing});
    routing.mixing.top_k = choice.top_k.value_or(offer.mixing.top_k);
    for (const BlobRef& blob : offer.weights) routing.experts.push_back(held(blob));
  }
  if (const std::optional<BlobRef> first = kept.first_weights())
    find_first_weights_ = [kept, blob = *first] { return kept.verified_file(blob); };
}

ModelRef ModelRunner::first_model() {
  if (!has_first_model()) fail("This PC does not have the model as it was before the training.");
  if (!first_weights_) first_weights_ = add_file_in_place(find_first_weights_());
  return whole_model(model_.shape, *first_weights_, model_.base);
}

void ModelRunner::use_trainer(TrainerOptions options) { trainer_.restart(std::move(options), monitor_.stop); }

void ModelRunner::open_project(const ModelChoice& choice) {
  const ProjectFolder project(choice.model);
  tokenizer_ = tokenizer_named(choice.model, choice.chat_template);
  const KeptRound kept = project.kept_round(choice.round);
  project_weights_ = kept.parts;
  model_ = whole_model(project.settings().model, blobs_.add(kept.snapshot).hash, project.data().base);
  if (const Preparation preparation = project.settings().method->preparation(); preparation.has_pairs())
    preference_beta_ = preparation.preference_beta;
  for (const Hash& hash : model_.base) files_in_place_[hash] = project.verified_blob(hash);
}

void ModelRunner::open_pretrained(const ModelChoice& choice) {
  if (!std::holds_alternative<BestRound>(choice.round))
    fail<UsageError>("Only a project has rounds, and {} is not a project.", choice.model);
  PretrainedModel pretrained = find_pretrained(choice.model, monitor_.download_monitor());
  tokenizer_ = Tokenizer::from_folder(pretrained.folder, choice.chat_template);
  require_vocabulary_fits(tokenizer_, pretrained.shape);
  fetch_weights(pretrained, monitor_.download_monitor());
  pretrained.shape.context = std::min(pretrained.shape.context, default_context);
  pretrained.shape.separate_documents = tokenizer_.end_token().has_value();
  model_ = whole_model(pretrained.shape, blobs_.add(encode_safetensors({})).hash);
  for (const Path& file : pretrained.weight_files) model_.base.push_back(add_file_in_place(file));
}

void ModelRunner::open_expert_set(const ModelChoice& choice) {
  const ExpertSet set = open_experts(choice.model, choice.round);
  pins_ = set.pins;
  tokenizer_ = Tokenizer::from_folder(set.tokenizer_folder, choice.chat_template);
  model_ = whole_model(set.shape, add_file_in_place(set.experts[set.index_of(choice.expert.value_or(1))]));
  for (const Path& file : set.base) model_.base.push_back(add_file_in_place(file));
  if (choice.expert) return;
  Routing& routing = model_.routing.emplace(Routing{.router = add_file_in_place(set.router), .mixing = set.mixing});
  routing.mixing.top_k = choice.top_k.value_or(set.mixing.top_k);
  for (const Path& file : set.experts) routing.experts.push_back(add_file_in_place(file));
}

// The name is the hash of the path. The trainer uses a hash only as a name, and hashing gigabytes would take longer
// than the job.
Hash ModelRunner::add_file_in_place(const Path& file) {
  return files_in_place_.emplace(sha256(file.string()), file).first->first;
}

TrainerRequest ModelRunner::request_for(const Job& job) const {
  TrainerRequest request{.job = job};
  for (const Hash& hash : input_blobs(job)) {
    request.files[hash] =
        std::filesystem::absolute(files_in_place_.contains(hash) ? files_in_place_.at(hash) : blobs_.path_of(hash));
  }
  return request;
}

std::vector<uint32_t> ModelRunner::stream(const GenerateJob& job, const TokenCallback& on_token,
                                          const std::stop_token& stop) {
  TrainerRequest request = request_for(job);
  request.output_folder = scratch_.path();
  try {
    return trainer_.get(monitor_.stop).run(request, stop, {}, on_token).ids;
  } catch (const std::exception&) {
    trainer_.end();
    throw;
  }
}

StoredOutput ModelRunner::run(const Job& job, const ProgressCallback& progress) {
  try {
    return run_into(trainer_.get(monitor_.stop), request_for(job), blobs_, monitor_.stop, progress);
  } catch (const std::exception&) {
    trainer_.end();
    throw;
  }
}

Evaluation ModelRunner::evaluate(const std::vector<Path>& data, std::optional<int64_t> context, bool exact_match,
                                 const ReadOptions& read_options) {
  if (exact_match && model_.routing)
    fail<UsageError>("Exact matches are counted for one model. Name one of the experts with --expert.");
  if (read_options.reads_preferences && (!model_.shape.has_adapter() || model_.routing))
    fail<UsageError>("Pairs are judged by how an adapter changes its base. Name a project of dpo, lora or qlora.");
  ModelRef model = model_;
  model.shape.stated_positions = model.shape.positions();
  model.shape.context = context.value_or(model.shape.context);
  validate(model.shape);
  const ScratchFolder work(scratch_.path());
  const TokenizedCorpus corpus(
      {.data = data, .tokenizer = tokenizer_, .context = model.shape.context, .read_options = read_options},
      TokenizedCorpus::Split::all_held_out, work.path(), monitor_.observer_for("Reading the data"));
  if (corpus.report().conversations > 0) model.shape.separate_documents = true;
  if (exact_match && corpus.report().conversations == 0)
    fail("Exact matches need data with answers, and this has only text.");
  const EvaluateJob job{model, corpus.write_held_out(model.shape, blobs_, {.stop = monitor_.stop}), std::nullopt,
                        exact_match, read_options.reads_preferences ? preference_beta_ : 0};
  const Scores scores = run(job, monitor_.observer_for("Measuring").progress).scores;
  if (!scores.contains("loss")) fail("The loss is not finite: the model has diverged.");
  const auto score_if_any = [&](const char* name) {
    return scores.contains(name) ? std::optional(scores.at(name)) : std::nullopt;
  };
  return {scores.at("loss"),
          static_cast<int64_t>(scores.at("tokens")),
          corpus.bytes_per_token(),
          corpus.report(),
          score_if_any("least_load"),
          score_if_any("exact_match"),
          score_if_any("reward_margin"),
          score_if_any("reward_accuracy")};
}

Generation ModelRunner::generate(const SamplingOptions& sampling) {
  const Conversation question{{"user", sampling.prompt}};
  GenerateJob job{.model = model_,
                  .prompt = sampling.chat ? tokenizer_.prompt(question) : tokenizer_.prompt(sampling.prompt),
                  .max_tokens = sampling.max_tokens,
                  .temperature = sampling.temperature,
                  .seed = sampling.seed,
                  .stop = tokenizer_.stop_tokens()};
  job.model.shape = shape_for_generating(job.model.shape);
  const StoredOutput output = run(job, {});
  Generation generation{decode_known(tokenizer_, output.ids), output.ids};
  for (const auto& [index, weight] : output.scores) generation.experts[std::stoll(index) + 1] = weight;
  return generation;
}

}  // namespace lullwork
