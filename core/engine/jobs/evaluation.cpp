#include "core/engine/jobs/evaluation.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/base/error.h"
#include "core/engine/jobs/job_inputs.h"

namespace lullwork {
namespace {

// `choices` has the shape (layers, experts), and every layer has made the same number of choices.
double least_load(const std::vector<double>& choices, const ModelShape& shape) {
  return std::ranges::min(choices) * static_cast<double>(shape.layers) / std::reduce(choices.begin(), choices.end());
}

}  // namespace

Scores mean_loss(double summed_loss, int64_t tokens) {
  if (tokens == 0) fail("The text has no token to predict: a document needs at least two.");
  return {{"loss", summed_loss / static_cast<double>(tokens)}, {"tokens", static_cast<double>(tokens)}};
}

std::vector<Batch> batches_of(const Shard& rows, const DeviceModel& model) {
  std::vector<Batch> batches;
  for (Batch left = rows.tokens; !left.empty(); left = left.subspan(batches.back().size()))
    batches.push_back(left.first(std::min<size_t>(left.size(), model.micro_batch_rows() * rows.row_length)));
  return batches;
}

void ExactMatches::count(const DeviceModel& model, Batch batch, const ModelShape& shape) {
  const std::vector<bool> hits = model.top1_matches(batch);
  const auto is_target = [&](int64_t i) { return i % (shape.context + 1) != 0 && batch[i].scored; };
  auto hit = hits.begin();
  bool all_hit = true;
  for (int64_t i = 0; i < std::ssize(batch); ++i) {
    if (!is_target(i)) continue;
    all_hit = *hit++ && all_hit;
    if (is_target(i + 1) && !batch[i + 1].starts_document) continue;
    ++answers;
    matched += std::exchange(all_hit, true) ? 1 : 0;
  }
}

JobOutput evaluate(DeviceModel& model, const ModelShape& shape, const Rows& ranges, const JobContext& context,
                   bool counts_matches) {
  double loss = 0;
  int64_t tokens = 0;
  int64_t rows_done = 0;
  ExactMatches matches;
  std::vector<double> choices(shape.layers * shape.mixture.experts);
  for (const RowRange& range : ranges) {
    const Shard rows = load_rows({range}, shape, context);
    for (const Batch batch : batches_of(rows, model)) {
      loss += model.summed_loss(batch);
      tokens += scored_targets(batch, shape);
      std::ranges::transform(choices, model.expert_choices().values, choices.begin(), std::plus());
      if (counts_matches) matches.count(model, batch, shape);
      rows_done += std::ssize(batch) / rows.row_length;
      context.report_progress(rows_done, row_count(ranges));
    }
  }
  JobOutput output{.scores = mean_loss(loss, tokens)};
  if (counts_matches) output.scores["exact_match"] = matches.fraction();
  if (shape.is_mixture()) output.scores["least_load"] = least_load(choices, shape);
  return output;
}

}  // namespace lullwork
