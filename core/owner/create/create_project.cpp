#include "core/owner/create/create_project.h"

#include "core/base/files/durable_files.h"
#include "core/crypto/sha256.h"
#include "core/owner/create/first_weights.h"
#include "core/owner/models/model_origins.h"
#include "core/owner/project/project_folder.h"

namespace lullwork {
namespace {
namespace fs = std::filesystem;

// Where a project is made. It is hidden, on the target's disk, and named after the target, so that a later run finds
// it.
class Workplace {
 public:
  explicit Workplace(const Path& target) : target_(full_path(target)), folder_(made_beside(target_)), lock_(folder_) {
    fs::remove_all(project());
    make_folder(project());
  }

  Path project() const { return folder_ / "project"; }
  Path part(const std::string& name) const {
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
    Path folder = parent / (".lullwork-init-" + sha256(target.string()).substr(0, 12));
    make_folder(folder);
    return folder;
  }

  Path target_;
  Path folder_;
  FolderLock lock_;
};

// Learning is repeatable, so after an interruption the tokens that were made so far are still good.
void learn_own_tokenizer(Draft& draft, const Workplace& workplace, const CreationWatch& watch) {
  const Path folder = workplace.part("tokenizer");
  learn_tokenizer(draft.request.data, draft.settings.model.vocabulary, folder, watch.of_corpus("Learning a tokenizer"),
                  draft.request.reading);
  draft.corpus.tokenizer = Tokenizer::from_folder(folder, draft.request.chat_template);
  draft.learns_tokenizer = false;
}

std::vector<Path> ancestors_of(const Draft& draft) {
  std::vector<std::string> models = draft.request.parents;
  if (!preset_named(draft.request.model)) models.push_back(draft.request.model);
  return projects_behind(models);
}

std::vector<Path> training_shards_of(const std::vector<Path>& projects) {
  std::vector<Path> files;
  for (const Path& folder : projects) {
    const ProjectFolder project(folder);
    Rows shards = project.data().training;
    for (const Cluster& cluster : project.data().clustering.clusters)
      shards.insert(shards.end(), cluster.training.begin(), cluster.training.end());
    for (const RowRange& shard : shards) files.push_back(project.sound_blob(shard.shard));
  }
  return files;
}

ShardPlan shard_plan(const ProjectSettings& settings) {
  // Where a round is one step, all its units read the same shards.
  constexpr int64_t steps_in_shard = 25;
  const Recipe recipe = settings.round_recipe();
  ShardPlan plan{settings.model, settings.tokens, recipe.rows_per_step * recipe.steps / settings.units_in_round(),
                 static_cast<uint64_t>(settings.seed)};
  // A search reads the same few rows again and again.
  if (settings.searches()) plan.wanted_tokens = 1;
  if (settings.sends_gradients()) plan.rows_per_shard = steps_in_shard * recipe.rows_per_step;
  if (settings.uses_noise()) {
    plan.wanted_tokens /= 2 * settings.noise.pairs;
    plan.rows_per_shard = steps_in_shard * settings.noise.rows;
  }
  return plan;
}

CreatedProject make_in(const Workplace& workplace, Draft& draft, const CreationWatch& watch) {
  if (draft.learns_tokenizer) learn_own_tokenizer(draft, workplace, watch);
  const std::vector<Path> ancestors = ancestors_of(draft);
  draft.corpus.trained_shards = training_shards_of(ancestors);
  const std::string tokenizer_note = avoid_untrained_tokens(draft, watch);
  // Text comes before the download, since it is the likelier to be refused.
  const TokenisedCorpus corpus(draft.corpus, TokenisedCorpus::Split::some_held_out, workplace.part("tokens"),
                               watch.of_corpus("Reading the data"));
  // The rows are cut by now, whatever the whole data says of their best length.
  draft.request.settings.emplace_back("model.context", std::to_string(draft.corpus.context));
  draft.facts.data_tokens = corpus.training_rows() * draft.corpus.context;
  draft.facts.conversation_tokens = corpus.report().conversations > 0 ? corpus.report().long_conversation_tokens : 0;
  draft.too_long = corpus.report().too_long;
  draft.fitting_context = corpus.report().fitting_context;

  const BlobFolder blobs = ProjectFolder::blobs_in(workplace.project());
  const ProjectSettings& settings = draft.settings;
  if (settings.noise.score == "exact_match" && corpus.report().conversations == 0)
    fail(
        "es.score = exact_match needs data with answers, such as questions and answers or conversations. This has only "
        "text.");
  PreparedData data{.bytes_per_token = corpus.bytes_per_token(),
                    .chats = 2 * corpus.report().conversations > corpus.report().kept,
                    .ancestors = ancestors};
  store_first_weights(draft, workplace.part("model"), blobs, watch, data);
  if (settings.has_stages()) data.first_parts = store_stages(settings, data.first_weights, blobs);

  const ShardPlan shards = shard_plan(settings);
  const CorpusWatch cutting = watch.of_corpus("Cutting shards");
  if (settings.trains_experts()) {
    data.clustering = corpus.write_clusters({settings.experts.count, settings.experts.clusters == "random"}, shards,
                                            blobs, watch.of_corpus("Clustering"), cutting);
  } else {
    data.training = corpus.write_training(shards, blobs, cutting);
  }
  data.held_out = corpus.write_held_out(settings.model, blobs, {.stop = watch.stop});
  ProjectFolder::initialise(workplace.project(), settings, data, draft.corpus.tokenizer);
  if (watch.stop.stop_requested()) throw Stopped();
  workplace.commit();
  return {corpus.report(),
          corpus.training_tokens(),
          corpus.held_out_tokens(),
          draft.plan(),
          draft,
          corpus.tokens_trained_before(),
          tokenizer_note};
}

}  // namespace

CreatedProject create_project(Draft draft, const CreationWatch& watch) {
  const Workplace workplace(draft.request.folder);
  try {
    CreatedProject created = make_in(workplace, draft, watch);
    workplace.remove();
    return created;
  } catch (const Error&) {
    workplace.remove();
    throw;
  }
}

}  // namespace lullwork
