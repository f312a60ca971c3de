#include "core/jobs/job.h"

#include <algorithm>
#include <set>

#include "core/base/text/text.h"

namespace lullwork {
namespace {

void add_blobs_of(const ModelRef& model, std::set<std::string>& hashes) {
  hashes.insert(model.weights);
  hashes.insert(model.base.begin(), model.base.end());
  if (model.blend) hashes.insert(model.blend->parents.begin(), model.blend->parents.end());
  if (!model.routing) return;
  hashes.insert(model.routing->router);
  hashes.insert(model.routing->experts.begin(), model.routing->experts.end());
}

}  // namespace

ModelRef whole_model(const ModelShape& shape, std::string weights, std::vector<std::string> base) {
  return {.shape = shape, .weights = std::move(weights), .base = std::move(base), .end_layer = shape.layers};
}

int64_t row_count(const Rows& rows) {
  int64_t count = 0;
  for (const RowRange& range : rows) count += range.count;
  return count;
}

void append_rows(Rows& rows, const Rows& all, int64_t first, int64_t count) {
  int64_t skip = first % row_count(all);
  for (size_t at = 0; count > 0; at = (at + 1) % all.size()) {
    const RowRange& range = all[at];
    const int64_t taken = std::min(count, range.count - skip);
    if (taken > 0) {
      const bool continues = !rows.empty() && rows.back().shard == range.shard &&
                             rows.back().first + rows.back().count == range.first + skip;
      if (!continues) rows.push_back({range.shard, range.first + skip, 0});
      rows.back().count += taken;
      count -= taken;
    }
    skip = std::max<int64_t>(0, skip - range.count);
  }
}

std::vector<std::string> shards_of(const Rows& rows) {
  std::vector<std::string> shards;
  for (const RowRange& range : rows) {
    if (std::ranges::count(shards, range.shard) == 0) shards.push_back(range.shard);
  }
  return shards;
}

std::map<std::string, Layout> PassJob::output_layouts() const {
  if (!backward) return {{"activations", stream_layout()}};
  std::map<std::string, Layout> layouts = {
      {"gradient", trained_layout(model.shape, stage_share(model.first_layer, model.end_layer))}};
  if (activations) layouts["input_gradient"] = stream_layout();
  return layouts;
}

std::string part_name(std::string_view first, int64_t part) {
  return part == 0 ? std::string(first) : formatted("{}.{}", first, part);
}

ModelPartition partition_of(const Job& job) {
  if (const auto* train = std::get_if<TrainJob>(&job)) return {train->trainable};
  const auto* const pass = std::get_if<PassJob>(&job);
  if (pass == nullptr) return forward_only();
  ModelPartition stage = stage_share(pass->model.first_layer, pass->model.end_layer);
  if (!pass->backward) stage.trainable.clear();
  return stage;
}

std::vector<std::string> input_blobs(const Job& job) {
  std::set<std::string> hashes;
  const auto add = [&](const std::optional<std::string>& hash) {
    if (hash) hashes.insert(*hash);
  };
  std::visit(
      [&](const auto& any) {
        if constexpr (requires { any.model; }) add_blobs_of(any.model, hashes);
        if constexpr (requires { any.rows; }) {
          for (const RowRange& range : any.rows) add(range.shard);
        }
        if constexpr (requires { any.held_out; }) {
          for (const RowRange& range : any.held_out) add(range.shard);
        }
      },
      job);
  if (const auto* evaluate = std::get_if<EvaluateJob>(&job)) add(evaluate->less_delta);
  if (const auto* fold = std::get_if<AggregateJob>(&job)) {
    add(fold->weights);
    add(fold->momentum_blob);
    add(fold->residual_blob);
    for (const WeightedDelta& delta : fold->deltas) add(delta.blob);
  }
  if (const auto* pass = std::get_if<PassJob>(&job)) {
    add(pass->activations);
    add(pass->output_gradient);
  }
  if (const auto* step = std::get_if<StepJob>(&job)) {
    hashes.insert(step->parts.begin(), step->parts.end());
    for (const auto& state : {step->momentum_blob, step->squares_blob, step->residual_blob}) add(state);
    for (const ScaledGradient& gradient : step->gradients) add(gradient.blob);
  }
  if (const auto* nudge = std::get_if<EsUpdateJob>(&job)) add(nudge->weights);
  return {hashes.begin(), hashes.end()};
}

}  // namespace lullwork
