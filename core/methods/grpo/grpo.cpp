// `grpo` is reinforcement learning with group-relative advantages. Most volunteers generate answers, the server rewards
// them, and a few volunteers train on them and send ordinary deltas.
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/settings/setting_kinds.h"
#include "core/base/text/translation.h"
#include "core/methods/chain/chain_method.h"
#include "core/methods/common/sizing.h"
#include "core/methods/grpo/reducer.h"
#include "core/methods/grpo/round_size.h"

namespace lullwork {
namespace {

constexpr int64_t default_grpo_rounds = 100;

class GrpoMethod : public ChainMethod {
 public:
  using ChainMethod::ChainMethod;

  bool deltas_agree() const override { return false; }

  void describe(const std::string& state, ProjectStatus& status) const override {
    const StoredChain stored = decode_chain(state);
    const auto work = stored.work_as<GrpoWork>();
    RolloutStatus& described = status.rollouts.emplace(RolloutStatus{true, work.answers, work.stale_answers});
    described.curve.assign(work.curve.begin(), work.curve.end());
    described.best = most_accurate_round(stored.chain);
    for (const RolloutPoint& point : described.curve) {
      if (point.accuracy) described.accuracy = point.accuracy;
      described.reward = point.reward;
      described.answer_tokens = point.answer_tokens;
    }
  }

  StateBlobs blobs_in(const std::string& state) const override {
    const StoredChain stored = decode_chain(state);
    const auto work = stored.work_as<GrpoWork>();
    StateBlobs blobs = stored.chain.blobs();
    work.rollouts.add_blobs_to(blobs.open);
    for (const auto& [unit, batch] : work.batches) blobs.open.insert(batch.blob);
    return blobs;
  }
};

class GrpoSpec : public MethodSpec {
 public:
  std::string name() const override { return "grpo"; }
  std::string summary() const override {
    return translate("methods", "GRPO: learn from rewards for right answers").text();
  }
  MethodTraits traits() const override { return {.needs_trained_model = true, .can_overfit = false}; }

  // No held-out loss could judge an update, so none is tried.
  std::unique_ptr<Method> make(MethodConfig config) const override {
    config.tries_updates = false;
    return std::make_unique<GrpoMethod>(std::move(config), reducer_factory<GrpoReducer>(options_));
  }

  std::vector<Setting> settings() override {
    std::vector<Setting> all = options_.rollouts.settings(name(), 2, 0.05);
    all.push_back(choice_setting("grpo.weights", weights_,
                                 "The crowd trains all weights, an adapter, or an adapter on a 4-bit model.")
                      .as_fixed());
    all.push_back(number_setting("grpo.clip", options_.clip, 0.01, 1,
                                 "A token is not pushed further once its probability has changed by this fraction."));
    all.push_back(integer_setting("grpo.staleness", options_.staleness, 1, 32,
                                  "Answers from weights that are more rounds old than this are not trained on."));
    return all;
  }
  bool uses_recipe_setting(std::string_view key) const override {
    return key != "recipe.min_rows" && key != "recipe.warmup_steps" && key != "recipe.ramp_steps";
  }
  void validate(const TrainingSettings& settings) const override { options_.rollouts.validate(name(), settings.model); }

  void choose_defaults(const StartingPoint& start) override {
    options_.rollouts.choose_defaults(start);
    weights_ = start.model.is_mixture() ? TrainedWeights::full : TrainedWeights::lora;
  }
  void shape_model(ModelShape& model, const StartingPoint& start) const override {
    options_.rollouts.fit_context(model, start);
    add_adapter(model, weights_, start);
  }
  SizingSteps sizing_steps(TrainingSettings& settings, const StartingPoint& start) override {
    const auto choose_recipe = [&] {
      const double deviation = start.facts.deviation;
      const double relative_rate = settings.model.has_adapter() ? 0.1 / settings.model.adapter.scale() : 0.01;
      settings.recipe = {.steps = 4,
                         .rows_per_step = 128,
                         .min_rows = 1,
                         .decay_share = 0.5,
                         .outer_rate = 1,
                         .outer_momentum = 0.5,
                         .sample_rows = 256,
                         .optimiser = {.muon_rate = scaled_rate(relative_rate, deviation),
                                       .muon_decay = 0,
                                       .adam_rate = scaled_rate(2e-4, deviation),
                                       .adam_decay = 0}};
    };
    return {choose_recipe, [&] { settings.tokens = default_grpo_rounds * round_tokens(settings); }};
  }

  Preparation preparation() const override { return {.answer_tokens = options_.rollouts.max_tokens}; }
  int64_t expected_rounds(const TrainingSettings& settings) const override {
    return std::max<int64_t>(1, (settings.tokens + (round_tokens(settings) / 2)) / round_tokens(settings));
  }
  Workload workload(const TrainingSettings& settings, int64_t model_bytes) const override {
    Workload workload = MethodSpec::workload(settings, model_bytes);
    workload.partition = forward_only();
    workload.generates = true;
    return workload;
  }
  ServerCosts server_costs(const TrainingSettings& settings) const override {
    return {.essential_snapshots = essential_chain_snapshots(options_.staleness + 1),
            .useful_seats = INT32_MAX,
            .results_in_round = settings.volunteers};
  }

 private:
  // Returns the answers' tokens in a round of the expected crowd, with mid-range cards.
  int64_t round_tokens(const TrainingSettings& settings) const {
    const double length = options_.rollouts.assumed_answer_tokens();
    const Crowd crowd{settings.volunteers, generated_tokens_per_second(settings.model), length};
    return std::llround(
        length * static_cast<double>(rollouts_in_round(settings.recipe, settings.model, settings.uplink_mbit, crowd)));
  }

  GrpoOptions options_;
  TrainedWeights weights_ = TrainedWeights::lora;
};

}  // namespace

AnyMethodSpec grpo_method() { return GrpoSpec(); }

}  // namespace lullwork
