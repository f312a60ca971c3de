// Continues a prompt token by token, reusing the keys and values of earlier tokens.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/error.h"
#include "core/base/random.h"
#include "core/engine/jobs/ensemble.h"
#include "core/engine/jobs/job_inputs.h"
#include "core/engine/jobs/runners.h"

namespace lullwork {
namespace {

// Sets to zero all but the fewest largest weights that make up `top_p` of the sum.
void keep_nucleus(std::vector<double>& weights, double top_p) {
  const double total = std::reduce(weights.begin(), weights.end());
  const double wanted = top_p * total;
  // Weights below this bound cannot make up the rest between them, so they need no sorting.
  const double negligible = (total - wanted) / static_cast<double>(weights.size());
  std::vector<double> large;
  std::ranges::copy_if(weights, std::back_inserter(large), [&](double weight) { return weight >= negligible; });
  std::ranges::sort(large, std::greater());
  double sum = 0;
  const auto last = std::ranges::find_if(large, [&](double weight) { return (sum += weight) >= wanted; });
  const double least = last == large.end() ? negligible : *last;
  std::ranges::replace_if(weights, [&](double weight) { return weight < least; }, 0.0);
}

uint32_t sample_token(const std::vector<float>& logits, const GenerateJob& job, Random& random) {
  const auto likeliest = std::ranges::max_element(logits);
  if (!std::isfinite(*likeliest)) fail("The model's output is not finite: its weights are damaged.");
  if (job.temperature == 0) return static_cast<uint32_t>(likeliest - logits.begin());
  std::vector<double> cumulative;
  cumulative.reserve(logits.size());
  for (const float logit : logits) cumulative.push_back(std::exp((logit - *likeliest) / job.temperature));
  if (job.top_p < 1) keep_nucleus(cumulative, job.top_p);
  std::partial_sum(cumulative.begin(), cumulative.end(), cumulative.begin());
  const auto drawn = std::ranges::lower_bound(cumulative, random.uniform() * cumulative.back());
  return static_cast<uint32_t>(drawn - cumulative.begin());
}

// `next_logits` gets the whole text, which has grown by one token since its last call.
std::vector<uint32_t> generate_ids(
    const GenerateJob& job, const JobContext& context,
    const std::function<std::vector<float>(std::span<const uint32_t> text)>& next_logits) {
  Random random(job.seed);
  std::vector<uint32_t> text = job.prompt;
  for (int64_t written = 0; written < job.max_tokens;) {
    const uint32_t id = sample_token(next_logits(text), job, random);
    if (std::ranges::count(job.stop, id) > 0) break;
    text.push_back(id);
    context.report_token(id);
    context.report_progress(++written, job.max_tokens);
  }
  return {text.begin() + std::ssize(job.prompt), text.end()};
}

}  // namespace

JobOutput run(const GenerateJob& job, const JobContext& context) {
  JobOutput output;
  if (job.model.routing) {
    Ensemble ensemble(job.model, *job.model.routing, context);
    output.ids = generate_ids(job, context, [&](std::span<const uint32_t> text) {
      std::vector<float> logits = ensemble.next_logits(text);
      if (text.size() > job.prompt.size()) return logits;
      for (const Route& route : ensemble.routes()) output.scores[std::to_string(route.expert)] = route.weight;
      return logits;
    });
    return output;
  }
  DeviceModel model(context.device, job.model, load_weights(job.model, context));
  TextWindow window(job.model.shape.context);
  output.ids = generate_ids(job, context, [&](std::span<const uint32_t> text) {
    const TextWindow::View view = window.advance(text);
    return view.starts_over ? model.begin_text(view.ids) : model.extend_text(text.back());
  });
  return output;
}

}  // namespace lullwork
