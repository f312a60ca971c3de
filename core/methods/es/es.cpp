// `es` trains by evolution strategies. Seeds of noise go out, scores come back, and the update is the list of scores.
#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/random.h"
#include "core/base/settings/setting_kinds.h"
#include "core/base/text/translation.h"
#include "core/methods/average/reducer.h"
#include "core/methods/chain/chain_method.h"
#include "core/methods/common/sizing.h"

namespace lullwork {
namespace {

// By default each perturbation is scored on only this many tokens, since more pairs tell more than more rows do.
constexpr int64_t tokens_per_perturbation = 128;

enum class EsScore : uint8_t { loss, exact_match };
constexpr auto enum_names(EsScore /*tag*/) { return std::array{"loss", "exact_match"}; }

// Shuffling the scores is a control experiment, which shows what chance alone achieves.
enum class EsControl : uint8_t { none, shuffled };
constexpr auto enum_names(EsControl /*tag*/) { return std::array{"none", "shuffled"}; }

// EsSpec::settings() explains each member.
struct EsOptions {
  TrainedWeights weights = TrainedWeights::full;
  EsScore score = EsScore::loss;
  int64_t pairs = 32;
  int64_t rows = 4;
  double sigma = 0.01;
  double rate = 0.03;
  EsControl control = EsControl::none;
};

// Every machine must rank a score alike, and some treat a subnormal number as zero.
float rankable(double score) {
  return std::abs(score) < 1e-30 ? 0 : static_cast<float>(std::clamp(score, -1e29, 1e29));
}

// A slot is one pair of perturbations. All pairs are scored on the same rows, so that only their noise differs.
class EsReducer : public AverageReducer {
 public:
  EsReducer(const MethodConfig& config, const StoredChain& stored, double now, const EsOptions& options)
      : AverageReducer(config, stored, now), options_(options) {}

 private:
  int64_t rows_in_slot() const override { return 2 * options_.rows; }
  int64_t slots_for(const UnitSizeRequest& request) const override {
    return std::min(rows_for(request), max_evaluated_pairs);
  }
  bool results_are_deltas() const override { return false; }
  int64_t round_seed() const { return transition_.unit_seed(chain_.head.round); }

  Job job_for(const WorkWanted& /*wanted*/, const std::vector<int64_t>& slot_ids) const override {
    EsEvaluateJob job{.model = chain_.head.model(config_),
                      .seed = round_seed(),
                      .pairs = slot_ids,
                      .sigma = options_.sigma,
                      .counts_matches = options_.score == EsScore::exact_match};
    append_rows(job.rows, config_.training, chain_.head.round * options_.rows, options_.rows);
    return job;
  }

  HeldResult held_from(const ResultArrived& result) const override {
    HeldResult held;
    for (size_t i = 0; i < 2 * slots_of(result.unit).size(); ++i)
      held.scores[std::to_string(i)] = result.scores.at(std::to_string(i));
    return held;
  }

  Job aggregation_job(const HeldResults& results) const override {
    std::map<int64_t, float> known;
    std::vector<float> sorted;
    for (const auto& [unit, result] : results) {
      const std::vector<int64_t> pairs = slots_of(unit);
      for (int64_t i = 0; i < 2 * std::ssize(pairs); ++i)
        known[(2 * pairs[i / 2]) + (i % 2)] = sorted.emplace_back(rankable(result.scores.at(std::to_string(i))));
    }
    std::ranges::sort(sorted);
    // Both scores of a missing pair are the median, so that the pair does not move the weights.
    std::vector<float> scores(2 * slot_count(), sorted[sorted.size() / 2]);
    for (const auto& [i, score] : known) scores[i] = score;
    if (options_.control == EsControl::shuffled) Random(~round_seed()).shuffle(scores);
    const double rate = options_.rate * round_schedule().rate_scales(chain_.head.round).at(0);
    return EsUpdateJob{chain_.head.weights(), {static_cast<uint64_t>(round_seed()), static_cast<float>(rate), scores}};
  }

  EsOptions options_;
};

class EsSpec : public MethodSpec {
 public:
  std::string name() const override { return "es"; }
  std::string summary() const override { return translate("methods", "Evolution strategies: for thin links").text(); }
  // The budget counts each row once for every perturbation, so it says little about the passes over the data.
  MethodTraits traits() const override { return {.can_overfit = false}; }

  std::unique_ptr<Method> make(MethodConfig config) const override {
    config.recipe = round_recipe(config.recipe);
    return std::make_unique<ChainMethod>(std::move(config), reducer_factory<EsReducer>(options_));
  }

  std::vector<Setting> settings() override {
    return {
        choice_setting("es.kind", options_.weights,
                       "The noise perturbs every weight (full), or an adapter (lora or qlora).")
            .as_fixed(),
        choice_setting("es.score", options_.score,
                       "A perturbation is scored by its loss, or by the exact_match of its answers.")
            .as_fixed(),
        integer_setting("es.pairs", options_.pairs, 1, max_noise_pairs,
                        "Each round evaluates this many pairs of perturbations.")
            .as_fixed(),
        integer_setting("es.rows", options_.rows, 1, 4096, "Each perturbation is scored on this many rows.").as_fixed(),
        number_setting("es.sigma", options_.sigma, 1e-9, 10,
                       "A perturbation raises or lowers each weight by this much."),
        number_setting("es.rate", options_.rate, 0, 10,
                       "This learning rate is the most that one round can move a weight."),
        choice_setting("es.control", options_.control,
                       "Use none to train, or shuffled to mix up the scores and see what chance achieves.")
            .as_fixed()};
  }

  bool uses_recipe_setting(std::string_view key) const override {
    return key == "recipe.sample_rows" || key == "recipe.decay_share";
  }

  void choose_defaults(const StartingPoint& start) override { options_.weights = default_trained_weights(start); }
  void shape_model(ModelShape& model, const StartingPoint& start) const override {
    add_adapter(model, options_.weights, start);
  }

  SizingSteps sizing_steps(TrainingSettings& settings, const StartingPoint& start) override {
    const auto size_population = [&] {
      options_.pairs = std::clamp<int64_t>(8 * settings.volunteers, 32, max_noise_pairs);
      options_.rows = std::max<int64_t>(1, tokens_per_perturbation / settings.model.context);
    };
    const auto size_noise = [&] {
      // Trained weights tolerate far less noise than random ones.
      if (start.is_trained) options_.sigma = settings.model.has_adapter() ? 0.005 : 0.001;
      options_.rate = 3 * options_.sigma;
    };
    return {size_population, [&] { use_default_recipe(settings, start); }, size_noise};
  }

  void check_data(bool has_answers) const override {
    if (options_.score != EsScore::exact_match || has_answers) return;
    fail(
        "es.score = exact_match needs data with answers, such as questions and answers or conversations. This has only "
        "text.");
  }

  ShardSizing shard_sizing(const TrainingSettings& settings) const override {
    return {settings.tokens / (2 * options_.pairs), steps_in_shared_shard * options_.rows};
  }

  Recipe round_recipe(const Recipe& recipe) const override {
    Recipe round = recipe;
    round.steps = 1;
    round.ramp_steps = 0;
    round.warmup_steps = 0;
    round.min_rows = 2 * options_.rows;
    round.rows_per_step = round.min_rows * options_.pairs;
    return round;
  }

  Workload workload(const TrainingSettings& settings, int64_t model_bytes) const override {
    Workload workload = MethodSpec::workload(settings, model_bytes);
    workload.partition = forward_only();
    workload.result_bytes = 0;
    workload.update_bytes = es_update_bytes(options_.pairs);
    return workload;
  }

 private:
  EsOptions options_;
};

}  // namespace

AnyMethodSpec es_method() { return EsSpec(); }

}  // namespace lullwork
