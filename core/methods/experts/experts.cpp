// `experts` trains one expert for each cluster of the data. Each expert is trained separately, as a chain of units
// (c-BTM, arXiv 2303.14177).
#include <algorithm>

#include "core/base/settings/setting_kinds.h"
#include "core/base/text/translation.h"
#include "core/methods/common/sizing.h"
#include "core/methods/experts/reducer.h"
#include "core/methods/method_spec.h"
#include "core/tensors/router.h"

namespace lullwork {
namespace {

enum class ClusterBy : uint8_t { topics, random };
constexpr auto enum_names(ClusterBy /*tag*/) { return std::array{"topics", "random"}; }

std::optional<double> if_known(double loss) {
  return loss >= 0 && loss < diverged_loss ? std::optional(loss) : std::nullopt;
}

ExpertsState state_in(const MethodConfig& config, const std::string& text, ExpertsCodec& codec) {
  if (!text.empty()) return codec.decode(text);
  return {std::vector<Expert>(config.clustering.clusters.size(), {.head = {config.first_weights}}),
          steps_per_expert(config, config.tokens)};
}

// The config's recipe is that of one expert.
class ExpertsMethod : public Method {
 public:
  ExpertsMethod(MethodConfig config, const Mixing& mixing) : config_(std::move(config)), mixing_(mixing) {}

  Decision decide(const std::string& stored, const Event& event, double now) const override {
    // This event comes several times a second, and the state can be large.
    if (std::holds_alternative<TimePassed>(event)) return {.state = stored};
    ExpertsState state = state_in(config_, stored, codec_);
    Decision decision = ExpertsReducer(config_, mixing_, state, now).reduce(event);
    decision.state = codec_.encode(state);
    return decision;
  }

  std::vector<Hash> upcoming_shards(const std::string& stored, const Job& job) const override {
    const auto& unit = std::get<TrainJob>(job);
    const ExpertsState state = codec_.decode(stored);
    for (size_t i = 0; i < state.experts.size(); ++i) {
      const Rows& all = config_.clustering.clusters[i].training;
      const int64_t next_step = state.experts[i].head.steps_done + unit.steps();
      if (next_step >= state.target_steps || std::ranges::count(all, unit.rows.front().shard, &RowRange::shard) == 0)
        continue;
      Rows next;
      append_rows(next, all, next_step * config_.recipe.rows_per_step, row_count(unit.rows));
      return shards_of(next);
    }
    return {};
  }

  void describe(const std::string& stored, ProjectStatus& status) const override {
    const ExpertsState state = state_in(config_, stored, codec_);
    const int64_t step_tokens = config_.step_tokens();
    for (const Expert& expert : state.experts) {
      status.experts.push_back({config_.clustering.clusters[status.experts.size()].words,
                                expert.head.steps_done * step_tokens, state.target_steps * step_tokens,
                                expert.open.phase != OpenUnit::Phase::none, if_known(expert.first_loss),
                                if_known(expert.head.loss)});
    }
  }

  bool deltas_agree() const override { return false; }

 private:
  MethodConfig config_;
  Mixing mixing_;
  mutable ExpertsCodec codec_;
};

class ExpertsSpec : public MethodSpec {
 public:
  std::string name() const override { return "experts"; }
  std::string summary() const override { return translate("methods", "Experts: one for each kind of text").text(); }
  MethodTraits traits() const override { return {.round_storage = RoundStorage::expert_sets}; }

  std::unique_ptr<Method> make(MethodConfig config) const override {
    return std::make_unique<ExpertsMethod>(std::move(config), mixing_);
  }

  std::vector<Setting> settings() override {
    return {
        integer_setting("experts.count", count_, 2, max_experts,
                        "The data is divided into this many clusters, and each trains one expert.")
            .as_fixed(),
        choice_setting("experts.kind", weights_, "Each expert is a whole model (full), or an adapter (lora or qlora).")
            .as_fixed(),
        choice_setting("experts.clusters", cluster_by_,
                       "The data is clustered by topics, or at random as a control experiment.")
            .as_fixed(),
        integer_setting("experts.top_k", mixing_.top_k, 1, max_top_k, "This many experts predict each token."),
        number_setting("experts.temperature", mixing_.temperature, 1e-3, 1e3,
                       "A higher temperature mixes the experts' predictions more evenly.")};
  }

  bool uses_recipe_setting(std::string_view key) const override {
    return key != "recipe.min_rows" && key != "recipe.outer_momentum";
  }

  void choose_defaults(const StartingPoint& start) override { weights_ = default_trained_weights(start); }
  void shape_model(ModelShape& model, const StartingPoint& start) const override {
    add_adapter(model, weights_, start);
  }

  SizingSteps sizing_steps(TrainingSettings& settings, const StartingPoint& start) override {
    // An expert is trained as a crowd of one would train it.
    const auto size_recipe = [&] {
      settings.recipe = start.default_recipe(settings.model, std::max<int64_t>(1, settings.tokens / count_), 1);
      settings.recipe.outer_rate = 1;
    };
    return {[&] { count_ = std::max<int64_t>(2, settings.volunteers); }, size_recipe};
  }

  std::string advice_for_random_weights() const override {
    return "Each expert starts from random weights. They learn more from a seed: train a project, and give it to "
           "--model.";
  }

  Preparation preparation() const override {
    return {.clusters = count_, .clusters_at_random = cluster_by_ == ClusterBy::random};
  }

  Recipe round_recipe(const Recipe& recipe) const override {
    Recipe round = recipe;
    round.min_rows = recipe.rows_per_step;
    round.rows_per_step = recipe.rows_per_step * count_;
    return round;
  }
  int64_t units_in_round(const TrainingSettings& /*settings*/) const override { return count_; }

  // Each expert keeps its last two snapshots.
  ServerCosts server_costs(const TrainingSettings& /*settings*/) const override {
    return {.essential_snapshots = snapshots_of_any_server + (2 * count_), .useful_seats = count_};
  }

  // All experts are also kept as they were in the best round and in the latest measured one.
  int64_t history_bytes(const TrainingSettings& settings, const WorkloadSizes& sizes,
                        int64_t least_bytes) const override {
    return least_bytes + (count_ * ((2 * sizes.snapshot) + (expected_rounds(settings) * sizes.update)));
  }

  std::vector<ExpertPoint> experts_at(const MethodConfig& config, const std::string& stored,
                                      std::optional<int64_t> round) const override {
    ExpertsCodec codec;
    const ExpertsState state = state_in(config, stored, codec);
    for (const SavedRound& saved : state.saved) {
      if (saved.round == round) return saved.heads;
    }
    if (round.value_or(state.round) != state.round) return {};
    return state.present_round().heads;
  }

  Mixing mixing() const override { return mixing_; }

 private:
  int64_t count_ = 2;
  TrainedWeights weights_ = TrainedWeights::full;
  ClusterBy cluster_by_ = ClusterBy::topics;
  Mixing mixing_;
};

}  // namespace

AnyMethodSpec experts_method() { return ExpertsSpec(); }

}  // namespace lullwork
