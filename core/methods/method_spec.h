// A MethodSpec is all that the rest of the program knows of a method. It also holds the values of the method's own
// settings, so each project has a copy. Only name(), summary() and make() must be written: the other functions default
// to what suits local training with an outer optimiser.
#pragma once

#include <any>
#include <concepts>
#include <functional>
#include <memory>
#include <optional>

#include "core/base/settings/setting.h"
#include "core/methods/common/schedule.h"
#include "core/methods/expert_point.h"
#include "core/methods/method.h"
#include "core/models/recipes/costs.h"
#include "core/models/recipes/fine_tuning.h"

namespace lullwork {

// These are the project's settings that a method may read, and may choose defaults for.
struct TrainingSettings {
  int64_t seed = 0;
  int64_t tokens = 0;
  int64_t volunteers = 4;
  ModelShape model;
  Recipe recipe;
  // The rounds are sized for this many devices at once. Zero stands for one for each expected volunteer.
  int64_t devices = 0;
  double uplink_mbit = 20;

  int64_t width() const { return devices > 0 ? devices : volunteers; }
};

// Describes the model that a new project starts from.
struct StartingPoint {
  ModelShape model;
  // False for a preset, whose weights are random. The facts then have their default values.
  bool is_trained = false;
  FineTuningFacts facts;
  // Returns the recipe with which the default method would train the model, including its curve's rows.
  std::function<Recipe(const ModelShape& model, int64_t tokens, int64_t volunteers)> default_recipe;
  // Adapts that recipe to a wide crowd whose deltas are averaged round by round.
  std::function<Recipe(const TrainingSettings& settings)> widened_recipe = [](const TrainingSettings& settings) {
    return settings.recipe;
  };

  // A published dense model is fine-tuned through an adapter by default. Any other model has all its weights trained.
  bool prefers_adapter() const { return is_trained && facts.preset.empty() && !model.is_mixture(); }
};

// Each step chooses the defaults of some settings. The owner's overrides are applied after every step, so a later step
// sees the values that the owner wants.
using SizingSteps = std::vector<std::function<void()>>;

// Says what a method does with the models that are named by --parent.
enum class ParentUse : uint8_t {
  refused,
  // The parents become the experts of one mixture-of-experts model.
  joined_as_mixture,
  // The parents and their base are stored in the project, and the first weights are MethodSpec::initial_blend().
  stored_for_merging
};

// Says how the weights of an earlier round can be found.
enum class RoundStorage : uint8_t {
  // Every round can be rebuilt from the updates of the first listed line.
  updates,
  // Only the rounds that Method::weights_at() returns are available.
  snapshots,
  // A round is a set of experts, which MethodSpec::experts_at() returns.
  expert_sets,
  // The latest weights are the best so far, and no earlier round is kept.
  latest_only
};

struct MethodTraits {
  // True if the method cannot start from a preset's random weights.
  bool needs_trained_model = false;
  ParentUse parent_use = ParentUse::refused;
  RoundStorage round_storage = RoundStorage::updates;
  // False if the method only combines or runs weights that were trained before.
  bool trains_weights = true;
  // True if the model may memorise its data when the budget is many times the size of the data.
  bool can_overfit = true;
  // True if the method averages whole deltas round by round. A sweep can then compare its crowds, and `init` chooses
  // how many devices train at once.
  bool averages_deltas = false;
};

// Says what must be prepared for the method, besides the first weights and the shards. Zero means none.
struct Preparation {
  // The training data is divided into this many clusters, by topic or at random.
  int64_t clusters = 0;
  bool clusters_at_random = false;
  // This many parents are stored.
  int64_t parents = 0;
  // The first weights are cut into this many stages.
  int64_t stages = 0;
  // The data is read as prompts, each of which must leave room for an answer of this many tokens.
  int64_t answer_tokens = 0;
  // The data is read as pairs of a chosen and a rejected answer, whose loss is DPO's with this beta.
  double preference_beta = 0;

  bool has_pairs() const { return preference_beta > 0; }
  bool has_prompts() const { return answer_tokens > 0; }
  // True if the training data is one list of rows, so that sources can be mixed in it and added to it.
  bool has_plain_rows() const { return clusters == 0 && parents == 0 && !has_prompts(); }
};

// Says how much of the training data is cut into shards, and how large each shard is.
struct ShardSizing {
  // The shards must supply this many tokens.
  int64_t token_budget = 0;
  int64_t rows_per_shard = 0;
};

struct ServerCosts {
  // The server cannot run with less disk space than this many snapshots take.
  int64_t essential_snapshots = 0;
  // An aggregation writes this many blobs of a snapshot's size.
  int64_t aggregation_snapshots = 3;
  // No more devices than this can be kept busy at once.
  int64_t useful_seats = 0;
  // A round stores this many results. By default it stores one for each seat.
  std::optional<int64_t> results_in_round;
  // The crowd waits for the server this many times in a round.
  int64_t pauses_in_round = 1;
  // True if every optimiser step crosses the owner's network link, whose bandwidth then limits the speed.
  bool is_bound_by_link = false;
};

class MethodSpec {
 public:
  virtual ~MethodSpec() = default;

  // The name is stored in projects, so it must never change.
  virtual std::string name() const = 0;
  // Returns one translated line that describes the method in a list of choices.
  virtual std::string summary() const = 0;
  virtual MethodTraits traits() const { return {}; }
  virtual std::unique_ptr<Method> make(MethodConfig config) const = 0;

  // Returns the method's own settings, which refer to this object. Each key begins with the method's name and a dot.
  virtual std::vector<Setting> settings() { return {}; }
  // Returns false for a key, such as "recipe.steps", that the method ignores. Its projects then lack that setting.
  virtual bool uses_recipe_setting(std::string_view /*key*/) const { return true; }
  // Throws an Error if settings that are each within their limits do not fit together.
  virtual void validate(const TrainingSettings& /*settings*/) const {}

  // A new project calls these three in this order. The owner's overrides of the method's own settings are applied after
  // choose_defaults(), and all other overrides after shape_model(), which may add an adapter or experts to the model.
  virtual void choose_defaults(const StartingPoint& /*start*/) {}
  virtual void shape_model(ModelShape& /*model*/, const StartingPoint& /*start*/) const {}
  // The steps refer to both arguments, and to this object.
  virtual SizingSteps sizing_steps(TrainingSettings& settings, const StartingPoint& start);
  // Returns a sentence for the owner if a project that starts from random weights would do better from trained ones.
  virtual std::string advice_for_random_weights() const { return ""; }

  virtual Preparation preparation() const { return {}; }
  // Throws an Error if the method needs data with answers, and the data has none.
  virtual void check_data(bool /*has_answers*/) const {}
  virtual ShardSizing shard_sizing(const TrainingSettings& settings) const;
  // Returns the merge of the stored parents that becomes the first weights.
  virtual Blend initial_blend(const Parentage& /*parentage*/, int64_t /*seed*/) const { return {}; }

  // Returns the recipe of a whole round, whose rows are those of all of the round's units together.
  virtual Recipe round_recipe(const Recipe& recipe) const { return recipe; }
  virtual int64_t units_in_round(const TrainingSettings& settings) const { return settings.width(); }
  // Returns how many rounds end while one unit is trained.
  virtual int64_t rounds_in_unit(const TrainingSettings& /*settings*/) const { return 1; }
  Schedule schedule(const TrainingSettings& settings) const;
  // The plan of a new project and the status of a project that has not started both show this number.
  virtual int64_t expected_rounds(const TrainingSettings& settings) const;

  // `model_bytes` is the size of the pretrained model's files.
  virtual Workload workload(const TrainingSettings& settings, int64_t model_bytes) const;
  virtual ServerCosts server_costs(const TrainingSettings& settings) const;
  // Estimates the server's disk usage at the end, without the data. `least_bytes` is its usage with no old rounds.
  virtual int64_t history_bytes(const TrainingSettings& settings, const WorkloadSizes& sizes,
                                int64_t least_bytes) const;

  // Returns the model card's opening sentence, with "{base}" in place of the base model's name. It is empty if the
  // usual sentence about training or fine-tuning is true.
  virtual std::string origin_sentence() const { return ""; }
  // Returns each expert as it was when the round was measured, or as it is now if no round is given. The list is empty
  // if the method does not keep that round.
  virtual std::vector<ExpertPoint> experts_at(const MethodConfig& /*config*/, const std::string& /*state*/,
                                              std::optional<int64_t> /*round*/) const {
    return {};
  }
  // Says how the predictions of those experts are mixed.
  virtual Mixing mixing() const { return {}; }
};

// Holds a MethodSpec of any class by value, so that a copy has settings of its own.
class AnyMethodSpec {
 public:
  template <std::derived_from<MethodSpec> Spec>
  AnyMethodSpec(Spec spec)
      : spec_(std::move(spec)), cast_([](std::any& any) -> MethodSpec* { return std::any_cast<Spec>(&any); }) {}

  MethodSpec* operator->() { return cast_(spec_); }
  const MethodSpec* operator->() const { return cast_(spec_); }
  const MethodSpec& operator*() const { return *cast_(spec_); }

 private:
  // The member is mutable only so that one cast serves both const and non-const access.
  mutable std::any spec_;
  MethodSpec* (*cast_)(std::any&);
};

}  // namespace lullwork
