// `evolve` searches for the best merge of some parent models, and volunteers score the candidates (arXiv 2403.13187).
#include <algorithm>

#include "core/base/error.h"
#include "core/base/settings/setting_kinds.h"
#include "core/base/text/translation.h"
#include "core/methods/common/sizing.h"
#include "core/methods/evolve/reducer.h"
#include "core/methods/method_spec.h"

namespace lullwork {
namespace {

constexpr int64_t default_groups = 4;
constexpr int64_t default_generations = 40;
// All candidates are scored on the same rows, so this many tokens are enough to tell small differences apart.
constexpr int64_t default_scored_tokens = 16384;

class EvolveMethod : public Method {
 public:
  explicit EvolveMethod(SearchProblem problem) : problem_(std::move(problem)) {}

  Decision decide(const std::string& state, const Event& event, double now) const override {
    // This event comes several times a second, and the state can be large.
    if (std::holds_alternative<TimePassed>(event)) return {.state = state};
    return EvolveReducer(problem_, decode_evolve_state(state), now).reduce(event);
  }

  void describe(const std::string& state, ProjectStatus& status) const override {
    // The search chooses its winner by the training rows, so that the held-out rows can confirm it.
    status.best.reset();
    const std::vector<double> losses = decode_evolve_state(state).final_losses;
    std::vector<Contender> contenders = contenders_of(problem_.config.parentage);
    if (losses.size() != contenders.size()) return;
    for (size_t i = 0; i < losses.size(); ++i) contenders[i].loss = losses[i];
    status.contenders = std::move(contenders);
  }

 private:
  SearchProblem problem_;
};

class EvolveSpec : public MethodSpec {
 public:
  std::string name() const override { return "evolve"; }
  std::string summary() const override { return translate("methods", "Evolve: find the best merge of experts").text(); }

  MethodTraits traits() const override {
    return {.needs_trained_model = true,
            .parent_use = ParentUse::stored_for_merging,
            .round_storage = RoundStorage::latest_only,
            .trains_weights = false,
            .can_overfit = false};
  }

  std::unique_ptr<Method> make(MethodConfig config) const override {
    return std::make_unique<EvolveMethod>(SearchProblem{std::move(config), options_});
  }

  std::vector<Setting> settings() override {
    // The first merge method is the plain average, which leaves nothing to search.
    const Setting merge = choice_setting(
        "evolve.merge", {merge_method_names().begin() + 1, merge_method_names().end()},
        [this] { return name_of(options_.merge); },
        [this](size_t index) { options_.merge = static_cast<MergeMethod>(index + 1); },
        "The parents are merged by task_arithmetic, ties, dare or dare_ties.");
    return {
        integer_setting("evolve.parents", options_.parents, 2, max_parents, "This many models are merged.").as_fixed(),
        merge.as_fixed(),
        choice_setting("evolve.search", options_.algorithm,
                       "The search uses CMA-ES (cma), or is random as a control experiment.")
            .as_fixed(),
        integer_setting("evolve.groups", options_.groups, 1, 256,
                        "The layers form this many groups, each with its own merge weights and densities.")
            .as_fixed(),
        integer_setting(
            "evolve.stack", options_.stack, 0, 256,
            "The merge has this many layers, and their order is searched too. With 0 it keeps the parents' order.")
            .as_fixed(),
        integer_setting("evolve.population", options_.population, 4, 1024, "Each round scores this many candidates.")
            .as_fixed(),
        integer_setting("evolve.rows", options_.rows, 1, 65536, "Each candidate is scored on this many rows.")
            .as_fixed()};
  }

  bool uses_recipe_setting(std::string_view key) const override { return key == "recipe.sample_rows"; }

  void validate(const TrainingSettings& /*settings*/) const override {
    if (const int64_t genes = gene_count(options_); genes > max_genes) {
      fail(
          "The search has {} numbers to find, and the limit is {}. Use fewer parents, or lower evolve.groups or "
          "evolve.stack.",
          genes, max_genes);
    }
  }

  void choose_defaults(const StartingPoint& start) override { options_.parents = start.facts.parents; }

  SizingSteps sizing_steps(TrainingSettings& settings, const StartingPoint& start) override {
    const auto size_population = [&] {
      if (options_.groups > start.model.layers)
        fail("evolve.groups cannot exceed the parents' {} layers.", start.model.layers);
      options_.population = std::max(default_population(gene_count(options_)), settings.volunteers);
    };
    const auto size_budget = [&] {
      settings.tokens = default_generations * options_.population * options_.rows * settings.model.context;
    };
    return {[&] { size_genome(settings, start); }, size_population, size_budget};
  }

  Preparation preparation() const override { return {.parents = options_.parents}; }

  // A search reads the same few rows again and again, so one pass over the data is more than enough.
  ShardSizing shard_sizing(const TrainingSettings& /*settings*/) const override { return {1, options_.rows}; }

  Blend initial_blend(const Parentage& parentage, int64_t seed) const override {
    return blend_of(parentage, options_, seed, Genes(gene_count(options_)));
  }

  Recipe round_recipe(const Recipe& recipe) const override {
    Recipe round = recipe;
    round.steps = 1;
    round.min_rows = options_.rows;
    round.rows_per_step = options_.rows * options_.population;
    return round;
  }
  int64_t units_in_round(const TrainingSettings& /*settings*/) const override { return options_.population; }

  Workload workload(const TrainingSettings& settings, int64_t model_bytes) const override {
    Workload workload = MethodSpec::workload(settings, model_bytes);
    workload.base_bytes = options_.parents * sizes_of(workload).snapshot;
    workload.partition = forward_only();
    workload.result_bytes = 0;
    workload.update_bytes = 0;
    return workload;
  }

  // A search keeps its parents, its base and its leader.
  ServerCosts server_costs(const TrainingSettings& settings) const override {
    ServerCosts costs = MethodSpec::server_costs(settings);
    costs.essential_snapshots = snapshots_of_any_server + options_.parents + 2;
    return costs;
  }

  // The parents are counted with the data.
  int64_t history_bytes(const TrainingSettings& /*settings*/, const WorkloadSizes& sizes,
                        int64_t least_bytes) const override {
    return least_bytes - sizes.base;
  }

  std::string origin_sentence() const override {
    return "Volunteers searched with Lullwork on their own PCs for this merge of {base}.";
  }

 private:
  void size_genome(TrainingSettings& settings, const StartingPoint& start) {
    const int64_t layers = start.model.layers;
    const int64_t context = settings.model.context;
    if (options_.parents != start.facts.parents) fail("Choose the parents with --parent.");
    if (options_.stack != 0 && (options_.stack < layers || options_.stack > 2 * layers))
      fail("evolve.stack must be 0, or from {} to {}: the parents have {} layers.", layers, 2 * layers, layers);
    settings.model.layers = std::max(layers, options_.stack);
    options_.groups = std::min(layers, default_groups);
    const int64_t scored_tokens = std::min(std::max(default_scored_tokens, 8 * context), start.facts.data_tokens);
    options_.rows = std::max<int64_t>(1, scored_tokens / context);
    settings.recipe.sample_rows = curve_rows_for(settings.model);
  }

  EvolveOptions options_;
};

}  // namespace

AnyMethodSpec evolve_method() { return EvolveSpec(); }

}  // namespace lullwork
