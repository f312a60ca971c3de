// `pipeline` cuts the layers into stages. A unit takes one micro-batch through one stage, and the owner takes each
// step.
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <span>
#include <utility>

#include "core/base/error.h"
#include "core/base/settings/setting_kinds.h"
#include "core/base/text/translation.h"
#include "core/methods/chain/gradient_spec.h"
#include "core/methods/common/sizing.h"
#include "core/methods/common/unit_time.h"
#include "core/methods/pipeline/stage_assignment.h"

namespace lullwork {
namespace {

// A Hop is one micro-batch's pass through one stage. A micro-batch goes forward through all stages but the last, and
// then backward through all of them.
struct Hop {
  // The id is zero while the hop waits for a device.
  int64_t unit = 0;
  std::string device;
  // While the hop waits, this is when it became ready. Afterwards it is the unit's deadline.
  double time = 0;
  int64_t times_overdue = 0;
  int64_t times_lost = 0;
  bool redone = false;
  // This has all hashes of the result once it has arrived, so that a different result from an audit can be recognised.
  NamedBlobs result;

  static auto stored_keys() {
    return std::tuple(stored_as("unit", &Hop::unit), stored_as("holder", &Hop::device), stored_as("time", &Hop::time),
                      stored_as("times_overdue", &Hop::times_overdue), stored_as("times_lost", &Hop::times_lost),
                      stored_as("redone", &Hop::redone), stored_as("result", &Hop::result));
  }
};

// A micro-batch lists its hops so far. All but the last have their results.
using MicroBatch = std::vector<Hop>;

struct OpenStep {
  std::vector<MicroBatch> batches;
  // This has the stage that each device last worked on.
  std::map<std::string, int64_t> last_stages;

  static auto stored_keys() {
    return std::tuple(stored_as("ways", &OpenStep::batches), stored_as("served", &OpenStep::last_stages));
  }
};

// A hop that has waited this long goes to any device, since its stage's devices are online and do not take it.
constexpr double patience_seconds = 30;
// If a hop is lost this often, its input may be at fault, so the whole micro-batch is done again.
constexpr int64_t max_times_lost = 4;
constexpr size_t remembered_devices = 2048;

class PipelineReducer : public ChainReducer {
 public:
  PipelineReducer(const MethodConfig& config, const StoredChain& stored, double now, const GradientOptions& options)
      : ChainReducer(config, stored, now), options_(options), step_(stored.work_as<OpenStep>()) {}

 private:
  Json work_state() const override { return step_; }
  bool results_are_deltas() const override { return false; }
  int64_t last_stage() const { return options_.stages - 1; }
  int64_t hops() const { return (2 * last_stage()) + 1; }
  int64_t stage_at(int64_t hop) const { return last_stage() - std::abs(last_stage() - hop); }
  static bool has_result(const Hop& hop) { return !hop.result.empty(); }

  Rows rows_of(int64_t first_batch, int64_t end_batch) const {
    const int64_t step_rows = config_.recipe.rows_per_step;
    const auto start = [&](int64_t batch) { return batch * step_rows / options_.micro_batches; };
    Rows rows;
    append_rows(rows, config_.training, (chain_.head.steps_done * step_rows) + start(first_batch),
                start(end_batch) - start(first_batch));
    return rows;
  }
  Rows rows_of(const MicroBatch& batch) const {
    return rows_of(&batch - step_.batches.data(), &batch - step_.batches.data() + 1);
  }

  void open_round() override {
    for (MicroBatch& batch : step_.batches) truncate_from(batch, 0);
    step_.batches.assign(all_rounds_done() ? 0 : options_.micro_batches, {Hop{.time = transition_.now}});
  }

  void on_extension() override {
    if (step_.batches.empty()) open_round();
  }

  void hand_out(const WorkWanted& wanted) override {
    std::set<std::string> online(wanted.other_devices.begin(), wanted.other_devices.end());
    for (const MicroBatch& batch : step_.batches) {
      const Hop& hop = batch.back();
      if (hop.unit != 0 && !has_result(hop) && transition_.now >= hop.time) online.erase(hop.device);
    }
    const StageAssignment assignment(options_.stages, step_.last_stages, online, wanted.device);
    // A waiting hop comes before an overdue one, then the device's own stage, and then the micro-batch that is furthest
    // on.
    const auto rank = [&](const MicroBatch& batch) {
      return std::tuple(batch.back().unit == 0, assignment.is_own(stage_at(std::ssize(batch) - 1)), batch.size());
    };
    MicroBatch* best = nullptr;
    for (MicroBatch& batch : step_.batches) {
      if (may_have(batch, assignment) && (best == nullptr || rank(batch) > rank(*best))) best = &batch;
    }
    if (best == nullptr) {
      transition_.decision.reason = "This PC's part of the model waits for the other parts.";
    } else if (const int64_t tokens = tokens_for(*best);
               static_cast<double>(tokens) > wanted.speed * max_unit_seconds) {
      transition_.refuse_as_too_slow(wanted.speed, tokens);
    } else {
      offer(*best, wanted);
    }
  }

  bool may_have(const MicroBatch& batch, const StageAssignment& assignment) const {
    const Hop& hop = batch.back();
    if (has_result(hop) || (hop.unit != 0 && transition_.now < hop.time)) return false;
    return assignment.may_take(stage_at(std::ssize(batch) - 1)) || transition_.now >= hop.time + patience_seconds;
  }

  // The hops of a micro-batch together earn its tokens. A backward hop runs forward again, and so earns three quarters
  // of its stage's share.
  int64_t tokens_for(const MicroBatch& batch) const {
    const int64_t hop = std::ssize(batch) - 1;
    const double of_stage = hop == last_stage() ? 1 : (hop < last_stage() ? 0.25 : 0.75);
    const double of_model = fraction_of_layers(config_.model, stages_of(config_.model, options_.stages)[stage_at(hop)]);
    return std::max<int64_t>(
        1, std::llround(of_stage * of_model * static_cast<double>(row_count(rows_of(batch)) * config_.model.context)));
  }

  PassJob job_for(const MicroBatch& batch) const {
    const int64_t hop = std::ssize(batch) - 1;
    const int64_t stage = stage_at(hop);
    const std::vector<Hash> parts = chain_.head.parts();
    const ModelPartition layers = stages_of(config_.model, options_.stages)[stage];
    PassJob job{.model = {config_.model, parts.at(stage + 1), {}, layers.first_layer, layers.end_layer},
                .rows = rows_of(batch),
                .backward = hop >= last_stage(),
                .bits = options_.bits};
    if (stage == 0 || (stage == last_stage() && config_.model.tied_head)) job.model.base = {parts.front()};
    if (stage > 0) job.activations = batch[stage - 1].result.at("activations");
    if (hop > last_stage()) job.output_gradient = batch[hop - 1].result.at("input_gradient");
    return job;
  }

  void offer(MicroBatch& batch, const WorkWanted& wanted) {
    Hop& hop = batch.back();
    if (hop.unit != 0) {
      transition_.decision.withdrawn.push_back(hop.unit);
      ++hop.times_overdue;
    }
    const int64_t tokens = tokens_for(batch);
    hop.unit = wanted.unit;
    hop.device = wanted.device;
    hop.time = transition_.now + allowed_seconds(tokens, wanted.speed, hop.times_overdue);
    if (step_.last_stages.size() >= remembered_devices)
      std::erase_if(step_.last_stages,
                    [&](const auto& entry) { return std::ranges::count(wanted.other_devices, entry.first) == 0; });
    step_.last_stages[wanted.device] = stage_at(std::ssize(batch) - 1);
    transition_.decision.offer = {job_for(batch), chain_.head.round + 1, tokens};
  }

  // Drops the hop at the index `first`, and all hops after it.
  void truncate_from(MicroBatch& batch, int64_t first) {
    for (const Hop& hop : std::span(batch).subspan(first)) {
      if (&hop != &batch[first] && hop.unit != 0 && !has_result(hop))
        transition_.decision.withdrawn.push_back(hop.unit);
      chain_.results.erase(hop.unit);
      // These blobs have been published to volunteers, and so would otherwise stay on disk.
      for (const auto& [name, hash] : hop.result) {
        if (name != "gradient") transition_.decision.retired.push_back(hash);
      }
    }
    batch.resize(first);
  }

  // Makes the hop wait for a device again. All hops that followed from its result are done again too.
  void reopen(MicroBatch& batch, int64_t i) {
    const Hop again{.time = transition_.now,
                    .times_overdue = batch[i].times_overdue,
                    .times_lost = batch[i].times_lost,
                    .redone = batch[i].redone};
    truncate_from(batch, i);
    batch.push_back(again);
  }

  void with_hop_of(int64_t unit, const std::function<void(MicroBatch& batch, int64_t i)>& act) {
    for (MicroBatch& batch : step_.batches) {
      if (const auto hop = std::ranges::find(batch, unit, &Hop::unit); hop != batch.end())
        return act(batch, hop - batch.begin());
    }
  }

  void requeue(int64_t unit) override {
    with_hop_of(unit,
                [&](MicroBatch& batch, int64_t i) { reopen(batch, ++batch[i].times_lost < max_times_lost ? i : 0); });
  }

  void take_result(const ResultArrived& result) override {
    with_hop_of(result.unit, [&](MicroBatch& batch, int64_t i) {
      // No hop can be left out, so one that is doubted is done once more.
      if (result.doubted && !std::exchange(batch[i].redone, true)) return reopen(batch, i);
      if (chain_.results.contains(result.unit)) chain_.results.at(result.unit).scale = result.scale;
      if (batch[i].result == result.blobs) return;
      reopen(batch, i);
      batch[i].unit = result.unit;
      batch[i].result = result.blobs;
      const int64_t tokens = i == last_stage() ? row_count(rows_of(batch)) * config_.model.context : 0;
      if (i >= last_stage()) chain_.results[result.unit] = {result.blobs.at("gradient"), tokens, false, result.scale};
      if (i + 1 < hops()) batch.push_back({.time = transition_.now});
    });
    check_round();
  }

  void close_round_if_ready() override {
    if (std::ranges::all_of(step_.batches, [](const MicroBatch& batch) { return has_result(batch.back()); }))
      aggregate();
  }

  Job aggregation_job(const HeldResults& gradients) const override {
    return step_job(gradients, rows_of(0, options_.micro_batches), options_.bits);
  }

  GradientOptions options_;
  OpenStep step_;
};

class PipelineSpec : public GradientSpec {
 public:
  std::string name() const override { return "pipeline"; }
  std::string summary() const override {
    return translate("methods", "Pipeline: for a model that no card holds").text();
  }

  std::vector<Setting> settings() override {
    return {integer_setting("pipeline.stages", options_.stages, 1, max_stages,
                            "The layers are cut into this many stages, and each volunteer holds one of them.")
                .as_fixed(),
            integer_setting("pipeline.micro_batches", options_.micro_batches, 1, 256,
                            "Each step has this many micro-batches. More overlap better, but each sends a gradient.")
                .as_fixed(),
            integer_setting("pipeline.bits", options_.bits, 8, 32,
                            "Gradients and activations are sent at 8 bits, or at 32, which is exact.")
                .as_fixed()};
  }

  bool uses_recipe_setting(std::string_view key) const override {
    return key != "recipe.min_rows" && GradientSpec::uses_recipe_setting(key);
  }

  void validate(const TrainingSettings& settings) const override {
    GradientSpec::validate(settings);
    if (options_.stages > settings.model.layers)
      fail("pipeline.stages ({}) cannot exceed the model's {} layers.", options_.stages, settings.model.layers);
    if (const int64_t rows = settings.recipe.rows_per_step; options_.micro_batches > rows)
      fail("pipeline.micro_batches ({}) cannot exceed recipe.rows_per_step ({}).", options_.micro_batches, rows);
  }

  void choose_defaults(const StartingPoint& /*start*/) override { options_.bits = 8; }

  SizingSteps sizing_steps(TrainingSettings& settings, const StartingPoint& start) override {
    const auto size_stages = [&] {
      options_.stages = std::min({std::max<int64_t>(2, settings.volunteers), settings.model.layers, max_stages});
    };
    return {size_stages, [&] { use_default_recipe(settings, start); },
            [&] { options_.micro_batches = std::min(options_.stages, settings.recipe.rows_per_step); }};
  }

  Preparation preparation() const override { return {.stages = options_.stages}; }
  int64_t units_in_round(const TrainingSettings& /*settings*/) const override { return options_.stages; }

  Recipe round_recipe(const Recipe& recipe) const override {
    Recipe round = GradientSpec::round_recipe(recipe);
    round.min_rows = 1;
    return round;
  }

  ServerCosts server_costs(const TrainingSettings& settings) const override {
    ServerCosts costs = GradientSpec::server_costs(settings);
    costs.results_in_round = options_.stages;
    return costs;
  }

 private:
  ReducerFactory reducers() const override { return reducer_factory<PipelineReducer>(options_); }
};

}  // namespace

AnyMethodSpec pipeline_method() { return PipelineSpec(); }

}  // namespace lullwork
