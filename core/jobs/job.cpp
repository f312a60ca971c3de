#include "core/jobs/job.h"

#include <set>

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
  if (const auto* fold = std::get_if<FoldJob>(&job)) {
    add(fold->weights);
    add(fold->momentum_blob);
    add(fold->residual_blob);
    for (const WeightedDelta& delta : fold->deltas) add(delta.blob);
  }
  return {hashes.begin(), hashes.end()};
}

}  // namespace lullwork
