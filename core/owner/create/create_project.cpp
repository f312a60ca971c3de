#include "core/owner/create/create_project.h"

#include <numeric>

#include "core/base/files/durable_files.h"
#include "core/corpus/learn_tokenizer.h"
#include "core/corpus/tokenized_corpus.h"
#include "core/crypto/sha256.h"
#include "core/owner/create/first_weights.h"
#include "core/owner/create/prompt_preparation.h"
#include "core/owner/create/token_counting.h"
#include "core/owner/models/model_origins.h"
#include "core/owner/project/project_folder.h"

namespace lullwork {
namespace {
namespace fs = std::filesystem;

// A project is made in this hidden folder on the target's disk. The folder is named after the target, so that a later
// run finds it.
class StagingArea {
 public:
  explicit StagingArea(const Path& target) : target_(full_path(target)), folder_(made_beside(target_)), lock_(folder_) {
    fs::remove_all(project());
    make_folder(project());
  }

  Path project() const { return folder_ / "project"; }
  Path subfolder(const std::string& name) const {
    make_folder(folder_ / name);
    return folder_ / name;
  }
  void commit() const {
    make_folder(target_.parent_path());
    move_durably(project(), target_);
  }
  void remove() const {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }

 private:
  static Path made_beside(const Path& target) {
    Path parent = target.parent_path();
    while (!fs::exists(parent)) parent = parent.parent_path();
    Path folder = parent / (".lullwork-init-" + sha256(target.string()).hex().substr(0, 12));
    make_folder(folder);
    return folder;
  }

  Path target_;
  Path folder_;
  FolderLock lock_;
};

// Learning is repeatable, so after an interruption the tokens that were made so far are still good.
void learn_own_tokenizer(Draft& draft, const StagingArea& staging, const CreationMonitor& monitor) {
  const Path folder = staging.subfolder("tokenizer");
  learn_tokenizer(draft.corpus.data, draft.settings.model.vocabulary, folder,
                  monitor.observer_for("Learning a tokenizer"), draft.request.read_options);
  draft.corpus.tokenizer = Tokenizer::from_folder(folder, draft.request.chat_template);
  draft.learns_tokenizer = false;
}

std::vector<Path> ancestors_of(const Draft& draft) {
  std::vector<std::string> models = draft.request.parents;
  if (!preset_named(draft.request.model)) models.push_back(draft.request.model);
  return ancestor_projects(models);
}

// A weighted mixture is measured in the proportions in which it is trained on.
void write_held_out(const TokenizedCorpus& corpus, const Draft& draft, const BlobFolder& blobs,
                    const CreationMonitor& monitor, PreparedData& data) {
  const std::vector<double>& weights = draft.corpus.weights;
  std::vector<WeightedRows> weighted;
  for (const auto& [path, rows] : corpus.write_held_out_by_path(draft.settings.model, blobs, {.stop = monitor.stop})) {
    data.sources.push_back({draft.paths.at(path).name, rows});
    if (path < weights.size()) weighted.push_back({rows, weights[path]});
  }
  if (data.sources.size() == 1 || data.sources.size() > max_data_sources) data.sources.clear();
  data.held_out = weighted.empty() ? corpus.write_held_out(draft.settings.model, blobs, {.stop = monitor.stop})
                                   : blend_once(weighted);
}

// Returns how many times the budget reads each path of weighted data.
std::vector<double> passes_over_paths(const TokenizedCorpus& corpus, const Draft& draft) {
  const std::vector<double>& weights = draft.corpus.weights;
  const double all_rows = static_cast<double>(draft.settings.tokens) / static_cast<double>(draft.corpus.context);
  std::vector<double> passes;
  for (const int64_t rows : corpus.weighted_source_rows()) {
    passes.push_back(all_rows * weights[passes.size()] / std::reduce(weights.begin(), weights.end()) /
                     static_cast<double>(rows));
  }
  return passes;
}

// Writes the training rows, divided into clusters if the method asks for that.
void write_training(const TokenizedCorpus& corpus, const ProjectSettings& settings, const BlobFolder& blobs,
                    const CreationMonitor& monitor, PreparedData& data) {
  const ShardSizing sizing = settings.method->shard_sizing(settings);
  const ShardConfig shards{settings.model, sizing.token_budget, sizing.rows_per_shard,
                           static_cast<uint64_t>(settings.seed)};
  const ProgressObserver cutting = monitor.observer_for("Cutting shards");
  if (const Preparation wanted = settings.method->preparation(); wanted.clusters > 0) {
    data.clustering = corpus.write_clusters({wanted.clusters, wanted.clusters_at_random}, shards, blobs,
                                            monitor.observer_for("Clustering"), cutting);
  } else {
    data.training = corpus.write_training(shards, blobs, cutting);
  }
}

void commit_project(const StagingArea& staging, const Draft& draft, const PreparedData& data,
                    const CreationMonitor& monitor) {
  ProjectFolder::initialise(staging.project(), draft.settings, data, draft.corpus.tokenizer);
  if (monitor.stop.stop_requested()) throw Stopped();
  staging.commit();
}

CreatedProject make_from_prompts(const StagingArea& staging, Draft& draft, const CreationMonitor& monitor,
                                 PreparedData data) {
  const BlobFolder blobs = ProjectFolder::blobs_in(staging.project());
  const PromptSet prompts = store_prompts(draft, blobs, monitor, data);
  store_first_weights(draft, staging.subfolder("model"), blobs, monitor, data);
  commit_project(staging, draft, data, monitor);
  const int64_t training_tokens = std::llround(data.prompt_tokens * static_cast<double>(row_count(data.training)));
  return {prompts.report, training_tokens, prompts.report.tokens - training_tokens,
          draft.plan(),   draft,           prompts.tokens_trained_before};
}

CreatedProject make_in(const StagingArea& staging, Draft& draft, const CreationMonitor& monitor) {
  if (draft.learns_tokenizer) learn_own_tokenizer(draft, staging, monitor);
  const std::vector<Path> ancestors = ancestors_of(draft);
  draft.corpus.trained_shards = training_shards_of(ancestors);
  if (draft.settings.method->preparation().has_prompts())
    return make_from_prompts(staging, draft, monitor,
                             {.ancestors = ancestors, .data_sets = pinned_addresses(draft.paths)});
  const std::string tokenizer_note = avoid_untrained_tokens(draft, monitor);
  // The data is read before the model is downloaded, since the data is more likely to be refused.
  const TokenizedCorpus corpus(draft.corpus, TokenizedCorpus::Split::some_held_out, staging.subfolder("tokens"),
                               monitor.observer_for("Reading the data"));
  // The rows have been cut, so the context must stay as it is even if the whole data suggests another.
  draft.request.settings.emplace_back("model.context", std::to_string(draft.corpus.context));
  draft.facts.data_tokens = corpus.training_rows() * draft.corpus.context;
  draft.facts.conversation_tokens = corpus.report().conversations > 0 ? corpus.report().p99_conversation_tokens : 0;
  draft.too_long = corpus.report().too_long;
  draft.fitting_context = corpus.report().fitting_context;

  const BlobFolder blobs = ProjectFolder::blobs_in(staging.project());
  const ProjectSettings& settings = draft.settings;
  settings.method->check_data(corpus.report().conversations > 0);
  PreparedData data{.bytes_per_token = corpus.bytes_per_token(),
                    .chats = 2 * corpus.report().conversations > corpus.report().kept,
                    .ancestors = ancestors,
                    .data_sets = pinned_addresses(draft.paths)};
  store_first_weights(draft, staging.subfolder("model"), blobs, monitor, data);
  if (const int64_t stages = settings.method->preparation().stages; stages > 0)
    data.first_parts = store_stages(settings.model, stages, data.first_weights, blobs);
  write_training(corpus, settings, blobs, monitor, data);
  write_held_out(corpus, draft, blobs, monitor, data);
  if (settings.recipe.optimiser.table_rate > 0)
    data.token_counts = store_token_counts(data.training, settings.model, blobs);
  commit_project(staging, draft, data, monitor);
  return {corpus.report(), corpus.training_tokens(),       corpus.held_out_tokens(), draft.plan(),
          draft,           corpus.tokens_trained_before(), tokenizer_note,           passes_over_paths(corpus, draft)};
}

}  // namespace

CreatedProject create_project(Draft draft, const CreationMonitor& monitor) {
  const StagingArea staging(draft.request.folder);
  try {
    CreatedProject created = make_in(staging, draft, monitor);
    staging.remove();
    return created;
  } catch (const Error&) {
    staging.remove();
    throw;
  }
}

}  // namespace lullwork
