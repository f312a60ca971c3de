#include "core/methods/pipeline/pipeline.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <span>
#include <utility>

#include "core/methods/chain/reducer.h"
#include "core/methods/common/unit_time.h"
#include "core/methods/pipeline/staffing.h"

namespace lullwork {
namespace {

// A micro-batch's way through one stage: forward through all but the last, and then backward through all.
struct Hop {
  // Zero while it waits for a device.
  int64_t unit = 0;
  std::string holder;
  // When it became ready, or else when it is overdue.
  double time = 0;
  int64_t times_overdue = 0;
  int64_t times_lost = 0;
  bool redone = false;
  // Once it is in: all of the result's hashes, by which another is told from it.
  NamedBlobs result;
};

struct Step {
  // For each micro-batch, its hops so far. All but the last are in.
  std::vector<std::vector<Hop>> ways;
  // The stage that each device last worked on.
  std::map<std::string, int64_t> served;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Hop, unit, holder, time, times_overdue, times_lost, redone, result)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Step, ways, served)

// A hop then goes to anybody, since its stage's devices are online and do not take it.
constexpr double patience_seconds = 30;
// Then its input may be at fault, so the whole way is done again.
constexpr int64_t most_losses = 4;
constexpr size_t remembered_devices = 2048;

class PipelineTurn : public ChainReducer {
 public:
  PipelineTurn(const MethodConfig& plan, const StoredChain& stored, double now)
      : ChainReducer(plan, stored, now), step_(stored.work_as<Step>()) {}

 private:
  using Way = std::vector<Hop>;

  Json work_state() const override { return step_; }
  bool folds_deltas() const override { return false; }
  int64_t last_stage() const { return plan_.split.stages - 1; }
  int64_t hops() const { return (2 * last_stage()) + 1; }
  int64_t stage_at(int64_t hop) const { return last_stage() - std::abs(last_stage() - hop); }
  static bool is_in(const Hop& hop) { return !hop.result.empty(); }

  Rows rows_of(int64_t first_batch, int64_t end_batch) const {
    const int64_t step_rows = plan_.recipe.rows_per_step;
    const auto start = [&](int64_t batch) { return batch * step_rows / plan_.split.micro_batches; };
    Rows rows;
    append_rows(rows, plan_.training, (chain_.head.steps_done * step_rows) + start(first_batch),
                start(end_batch) - start(first_batch));
    return rows;
  }
  Rows rows_of(const Way& way) const { return rows_of(&way - step_.ways.data(), &way - step_.ways.data() + 1); }

  void lay_out_round() override {
    for (Way& way : step_.ways) cut_off(way, 0);
    step_.ways.assign(all_rounds_done() ? 0 : plan_.split.micro_batches, {Hop{.time = now_}});
  }

  void note_extension() override {
    if (step_.ways.empty()) lay_out_round();
  }

  void hand_out(const WorkWanted& wanted) override {
    std::set<std::string> online(wanted.other_holders.begin(), wanted.other_holders.end());
    for (const Way& way : step_.ways) {
      const Hop& hop = way.back();
      if (hop.unit != 0 && !is_in(hop) && now_ >= hop.time) online.erase(hop.holder);
    }
    const Staffing staffing(plan_.split.stages, step_.served, online, wanted.holder);
    // Its own stage first, and then what is nearest to its end.
    const auto rank = [&](const Way& way) {
      return std::tuple(way.back().unit == 0, staffing.is_own(stage_at(std::ssize(way) - 1)), way.size());
    };
    Way* best = nullptr;
    for (Way& way : step_.ways) {
      if (may_have(way, staffing) && (best == nullptr || rank(way) > rank(*best))) best = &way;
    }
    if (best == nullptr) {
      decision_.reason = "This device's stage waits for the others.";
    } else if (const int64_t tokens = tokens_for(*best);
               static_cast<double>(tokens) > wanted.speed * max_unit_seconds) {
      decision_.too_slow = true;
      decision_.reason = too_slow_reason(wanted.speed, tokens);
    } else {
      offer(*best, wanted);
    }
  }

  bool may_have(const Way& way, const Staffing& staffing) const {
    const Hop& hop = way.back();
    if (is_in(hop) || (hop.unit != 0 && now_ < hop.time)) return false;
    return staffing.may_take(stage_at(std::ssize(way) - 1)) || now_ >= hop.time + patience_seconds;
  }

  // A way's hops together earn its tokens. A backward hop runs forward again, and so takes three parts in four.
  int64_t tokens_for(const Way& way) const {
    const int64_t hop = std::ssize(way) - 1;
    const double of_stage = hop == last_stage() ? 1 : (hop < last_stage() ? 0.25 : 0.75);
    const double of_model = share_of_layers(plan_.model, stages_of(plan_.model, plan_.split.stages)[stage_at(hop)]);
    return std::max<int64_t>(
        1, std::llround(of_stage * of_model * static_cast<double>(row_count(rows_of(way)) * plan_.model.context)));
  }

  PassJob job_for(const Way& way) const {
    const int64_t hop = std::ssize(way) - 1;
    const int64_t stage = stage_at(hop);
    const std::vector<std::string> parts = chain_.head.parts();
    const ModelPartition layers = stages_of(plan_.model, plan_.split.stages)[stage];
    PassJob job{.model = {plan_.model, parts.at(stage + 1), {}, layers.first_layer, layers.end_layer},
                .rows = rows_of(way),
                .backward = hop >= last_stage(),
                .bits = plan_.split.bits};
    if (stage == 0 || (stage == last_stage() && plan_.model.tied_head)) job.model.base = {parts.front()};
    if (stage > 0) job.activations = way[stage - 1].result.at("activations");
    if (hop > last_stage()) job.output_gradient = way[hop - 1].result.at("input_gradient");
    return job;
  }

  void offer(Way& way, const WorkWanted& wanted) {
    Hop& hop = way.back();
    if (hop.unit != 0) {
      decision_.withdrawn.push_back(hop.unit);
      ++hop.times_overdue;
    }
    const int64_t tokens = tokens_for(way);
    hop.unit = wanted.unit;
    hop.holder = wanted.holder;
    hop.time = now_ + allowed_seconds(tokens, wanted.speed, hop.times_overdue);
    if (step_.served.size() >= remembered_devices)
      std::erase_if(step_.served,
                    [&](const auto& entry) { return std::ranges::count(wanted.other_holders, entry.first) == 0; });
    step_.served[wanted.holder] = stage_at(std::ssize(way) - 1);
    decision_.offer = {job_for(way), chain_.head.round + 1, tokens};
  }

  // Drops the hops from this one on.
  void cut_off(Way& way, int64_t first) {
    for (const Hop& hop : std::span(way).subspan(first)) {
      if (&hop != &way[first] && hop.unit != 0 && !is_in(hop)) decision_.withdrawn.push_back(hop.unit);
      chain_.deltas.erase(hop.unit);
      // They have been served, and would otherwise stay.
      for (const auto& [name, hash] : hop.result) {
        if (name != "gradient") decision_.retired.push_back(hash);
      }
    }
    way.resize(first);
  }

  // All that followed from its result is done again too.
  void reopen(Way& way, int64_t at) {
    const Hop again{.time = now_,
                    .times_overdue = way[at].times_overdue,
                    .times_lost = way[at].times_lost,
                    .redone = way[at].redone};
    cut_off(way, at);
    way.push_back(again);
  }

  void with_hop_of(int64_t unit, const std::function<void(Way& way, int64_t at)>& act) {
    for (Way& way : step_.ways) {
      if (const auto hop = std::ranges::find(way, unit, &Hop::unit); hop != way.end())
        return act(way, hop - way.begin());
    }
  }

  void lose(int64_t unit) override {
    with_hop_of(unit, [&](Way& way, int64_t at) { reopen(way, ++way[at].times_lost < most_losses ? at : 0); });
  }

  void take_result(const ResultArrived& result) override {
    with_hop_of(result.unit, [&](Way& way, int64_t at) {
      // No hop can be left out, so one that is doubted is done once more.
      if (result.doubted && !std::exchange(way[at].redone, true)) return reopen(way, at);
      if (chain_.deltas.contains(result.unit)) chain_.deltas.at(result.unit).scale = result.scale;
      if (way[at].result == result.blobs) return;
      reopen(way, at);
      way[at].unit = result.unit;
      way[at].result = result.blobs;
      const int64_t tokens = at == last_stage() ? row_count(rows_of(way)) * plan_.model.context : 0;
      if (at >= last_stage()) chain_.deltas[result.unit] = {result.blobs.at("gradient"), tokens, false, result.scale};
      if (at + 1 < hops()) way.push_back({.time = now_});
    });
    look_at_round();
  }

  void close_round_if_ready() override {
    if (std::ranges::all_of(step_.ways, [](const Way& way) { return is_in(way.back()); })) fold();
  }

  Job fold_job(const HeldDeltas& gradients) const override {
    return step_job(gradients, rows_of(0, plan_.split.micro_batches));
  }

  Step step_;
};

}  // namespace

std::unique_ptr<Method> make_pipeline(MethodConfig plan) {
  return std::make_unique<GradientMethod<PipelineTurn>>(std::move(plan));
}

}  // namespace lullwork
