#include "core/engine/jobs/evaluate_job.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/base/error.h"
#include "core/engine/jobs/ensemble.h"
#include "core/engine/jobs/job_inputs.h"
#include "core/tensors/codecs/delta_codec.h"

namespace lullwork {
namespace {

DeviceModel model_to_measure(const EvaluateJob& job, const JobContext& context) {
  const ModelWeights weights = load_weights(job.model, context);
  if (!job.less_delta) return {context.device, job.model, weights};
  TensorSet changed;
  for (const auto& [name, tensor] : weights.trainable) changed[name] = tensor.decoded();
  CodedDelta(context.read_blob(*job.less_delta)).add_to(changed, -1);
  return {context.device, job.model, {view_of(changed), weights.frozen}};
}

// `choices` is (layers, experts), and every layer has made as many.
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
    batches.push_back(left.first(std::min<size_t>(left.size(), model.rows_at_once() * rows.row_length)));
  return batches;
}

void Matches::count(const DeviceModel& model, Batch batch, const ModelShape& shape) {
  const std::vector<bool> hits = model.token_hits(batch);
  const auto is_target = [&](int64_t at) { return at % (shape.context + 1) != 0 && batch[at].scored; };
  auto hit = hits.begin();
  bool all_hit = true;
  for (int64_t at = 0; at < std::ssize(batch); ++at) {
    if (!is_target(at)) continue;
    all_hit = *hit++ && all_hit;
    if (is_target(at + 1) && !batch[at + 1].starts_document) continue;
    ++answers;
    matched += std::exchange(all_hit, true) ? 1 : 0;
  }
}

JobOutput evaluate(DeviceModel& model, const ModelShape& shape, const Rows& all, const JobContext& context,
                   bool counts_matches) {
  double loss = 0;
  int64_t tokens = 0;
  int64_t rows_done = 0;
  Matches matches;
  std::vector<double> choices(shape.layers * shape.mixture.experts);
  for (const RowRange& range : all) {
    const Shard rows = load_rows({range}, shape, context);
    for (const Batch batch : batches_of(rows, model)) {
      loss += model.summed_loss(batch);
      tokens += scored_targets(batch, shape);
      std::ranges::transform(choices, model.expert_choices().values, choices.begin(), std::plus());
      if (counts_matches) matches.count(model, batch, shape);
      rows_done += std::ssize(batch) / rows.row_length;
      context.report_progress(rows_done, row_count(all));
    }
  }
  JobOutput output{.scores = mean_loss(loss, tokens)};
  if (counts_matches) output.scores["exact_match"] = matches.share();
  if (shape.is_mixture()) output.scores["least_load"] = least_load(choices, shape);
  return output;
}

JobOutput run(const EvaluateJob& job, const JobContext& context) {
  if (job.model.routing) return {.scores = Ensemble(job.model, *job.model.routing, context).evaluate(job.rows)};
  DeviceModel model = model_to_measure(job, context);
  return evaluate(model, job.model.shape, job.rows, context, job.counts_matches);
}

}  // namespace lullwork
