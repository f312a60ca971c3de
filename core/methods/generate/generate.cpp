// `generate` has the crowd answer a file of prompts. It trains nothing, and its result is a data set.
#include "core/base/settings/setting_kinds.h"
#include "core/base/text/translation.h"
#include "core/methods/common/sizing.h"
#include "core/methods/generate/reducer.h"

namespace lullwork {
namespace {

class GenerationMethod : public Method {
 public:
  GenerationMethod(MethodConfig config, const RolloutOptions& options)
      : config_(std::move(config)), options_(options) {}

  Decision decide(const std::string& state, const Event& event, double now) const override {
    return GenerationReducer(config_, options_, state, now).reduce(event);
  }

  void describe(const std::string& state, ProjectStatus& status) const override {
    const RolloutTally accepted = GenerationState::decode(state).accepted;
    RolloutStatus& described =
        status.rollouts.emplace(RolloutStatus{.answers = accepted.rollouts, .answer_tokens = accepted.mean_length()});
    if (!config_.prompts.has_reward) return;
    described.reward = accepted.mean(accepted.reward);
    described.accuracy = accepted.accuracy();
  }

  std::vector<Hash> stored_answers(const std::string& state) const override {
    GenerationState stored = GenerationState::decode(state);
    stored.packs.insert(stored.packs.end(), stored.parts.begin(), stored.parts.end());
    return stored.packs;
  }

  StateBlobs blobs_in(const std::string& state) const override {
    const std::vector<Hash> answers = stored_answers(state);
    StateBlobs blobs{.kept = {answers.begin(), answers.end()}};
    GenerationState::decode(state).rollouts.add_blobs_to(blobs.open);
    return blobs;
  }

 private:
  MethodConfig config_;
  RolloutOptions options_;
};

// Volunteers hold the model as it was published, or with its matrices in 4 bits.
enum class GeneratingWeights : uint8_t { original, nf4 };
constexpr auto enum_names(GeneratingWeights /*tag*/) { return std::array{"original", "nf4"}; }

class GenerateSpec : public MethodSpec {
 public:
  std::string name() const override { return "generate"; }
  std::string summary() const override {
    return translate("methods", "Generate: answer prompts, to make a data set").text();
  }
  MethodTraits traits() const override {
    return {.needs_trained_model = true,
            .round_storage = RoundStorage::latest_only,
            .trains_weights = false,
            .can_overfit = false};
  }
  std::unique_ptr<Method> make(MethodConfig config) const override {
    return std::make_unique<GenerationMethod>(std::move(config), options_);
  }

  std::vector<Setting> settings() override {
    std::vector<Setting> all = options_.settings(name(), 1, 0);
    all.push_back(choice_setting("generate.weights", weights_,
                                 "With nf4, the model is held in 4 bits, so that it fits smaller cards.")
                      .as_fixed());
    return all;
  }
  bool uses_recipe_setting(std::string_view /*key*/) const override { return false; }
  void validate(const TrainingSettings& settings) const override { options_.validate(name(), settings.model); }

  void choose_defaults(const StartingPoint& start) override { options_.choose_defaults(start); }
  // Under an adapter that changes nothing, volunteers fetch the published files instead of a copy in fp32.
  void shape_model(ModelShape& model, const StartingPoint& start) const override {
    options_.fit_context(model, start);
    const bool is_quantised = weights_ == GeneratingWeights::nf4;
    if (start.prefers_adapter() || is_quantised) model.adapter = {.rank = 1, .quantised_base = is_quantised};
  }
  SizingSteps sizing_steps(TrainingSettings& settings, const StartingPoint& start) override {
    return {[&] {
      settings.tokens = std::max<int64_t>(1, start.facts.prompts.count) * options_.samples * options_.max_tokens;
    }};
  }

  Preparation preparation() const override { return {.answer_tokens = options_.max_tokens}; }
  Recipe round_recipe(const Recipe& /*recipe*/) const override { return generation_recipe; }
  int64_t expected_rounds(const TrainingSettings& /*settings*/) const override { return generation_rounds; }
  Workload workload(const TrainingSettings& settings, int64_t model_bytes) const override {
    Workload workload = MethodSpec::workload(settings, model_bytes);
    workload.partition = forward_only();
    workload.result_bytes = workload.update_bytes = 0;
    workload.generates = true;
    return workload;
  }
  ServerCosts server_costs(const TrainingSettings& /*settings*/) const override {
    return {.essential_snapshots = 1, .aggregation_snapshots = 0, .useful_seats = INT32_MAX};
  }
  int64_t history_bytes(const TrainingSettings& settings, const WorkloadSizes& sizes,
                        int64_t /*least_bytes*/) const override {
    return sizes.snapshot + (bytes_per_rollout_token * settings.tokens);
  }

 private:
  RolloutOptions options_{.temperature = 0.7};
  GeneratingWeights weights_ = GeneratingWeights::original;
};

}  // namespace

AnyMethodSpec generate_method() { return GenerateSpec(); }

}  // namespace lullwork
