// `dpo` trains an adapter on pairs of a chosen and a rejected answer, in the same rounds as `lora`.
#include <algorithm>
#include <cmath>

#include "core/base/settings/setting_kinds.h"
#include "core/base/text/translation.h"
#include "core/methods/average/average.h"
#include "core/methods/common/sizing.h"

namespace lullwork {
namespace {

class DpoSpec : public AverageSpec {
 public:
  std::string name() const override { return "dpo"; }
  std::string summary() const override {
    return translate("methods", "DPO: learn from chosen and rejected answers").text();
  }
  MethodTraits traits() const override { return {.needs_trained_model = true, .averages_deltas = true}; }
  Preparation preparation() const override { return {.preference_beta = beta_}; }

  std::vector<Setting> settings() override {
    // The held-out loss depends on beta, so rounds with different values could not be compared.
    return {number_setting("dpo.beta", beta_, 1e-4, 10,
                           "A higher value keeps the model closer to the one that it started from.")
                .as_fixed(),
            flag_setting("dpo.four_bit_base", four_bit_base_,
                         "If this is true, the frozen model is kept in 4 bits, as in qlora.")
                .as_fixed()};
  }

  void shape_model(ModelShape& model, const StartingPoint& start) const override {
    add_adapter(model, four_bit_base_ ? TrainedWeights::qlora : TrainedWeights::lora, start);
    model.separate_documents = true;
  }

  // At the rate that suits supervised data, the margin goes on growing after the held-out loss has turned, and the
  // chosen answers become less likely too. The longer the run, the worse that gets.
  SizingSteps sizing_steps(TrainingSettings& settings, const StartingPoint& start) override {
    return {[&] {
      use_default_recipe(settings, start);
      const double steps = static_cast<double>(settings.tokens) /
                           static_cast<double>(settings.recipe.rows_per_step * settings.model.context);
      double& rate = settings.recipe.optimiser.muon_rate;
      rate = with_two_digits(rate * std::clamp(std::sqrt(14 / steps), 0.2, 0.55));
    }};
  }

  std::unique_ptr<Method> make(MethodConfig config) const override {
    config.preference_beta = beta_;
    return AverageSpec::make(std::move(config));
  }

 private:
  double beta_ = usual_preference_beta;
  bool four_bit_base_ = false;
};

}  // namespace

AnyMethodSpec dpo_method() { return DpoSpec(); }

}  // namespace lullwork
