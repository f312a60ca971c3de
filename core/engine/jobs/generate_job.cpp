// Continues a prompt token by token, reusing the keys and values of earlier tokens.
#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/random.h"
#include "core/engine/jobs/ensemble.h"
#include "core/engine/jobs/job_inputs.h"
#include "core/engine/jobs/runners.h"

namespace lullwork {
namespace {

uint32_t sample_token(const std::vector<float>& logits, double temperature, Random& random) {
  const auto likeliest = std::ranges::max_element(logits);
  if (!std::isfinite(*likeliest)) fail("The model's output is not finite: its weights are damaged.");
  if (temperature == 0) return static_cast<uint32_t>(likeliest - logits.begin());
  std::vector<double> cumulative;
  double total = 0;
  for (const float logit : logits) {
    total += std::exp((logit - *likeliest) / temperature);
    cumulative.push_back(total);
  }
  return static_cast<uint32_t>(std::ranges::lower_bound(cumulative, random.uniform() * total) - cumulative.begin());
}

// `next_logits` gets the whole text, which has grown by one token since its last call.
std::vector<uint32_t> generate_ids(
    const GenerateJob& job, const JobContext& context,
    const std::function<std::vector<float>(std::span<const uint32_t> text)>& next_logits) {
  Random random(job.seed);
  std::vector<uint32_t> text = job.prompt;
  for (int64_t written = 0; written < job.max_tokens;) {
    const uint32_t id = sample_token(next_logits(text), job.temperature, random);
    if (std::ranges::count(job.stop, id) > 0) break;
    text.push_back(id);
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
