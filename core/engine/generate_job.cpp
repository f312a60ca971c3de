// Continues a prompt token by token, reusing the keys and values of earlier tokens.
#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/random.h"
#include "core/engine/device_model.h"
#include "core/engine/job_inputs.h"

namespace lullwork {
namespace {

uint32_t choose(const std::vector<float>& logits, double temperature, Random& random) {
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

}  // namespace

JobOutput run(const GenerateJob& job, const JobContext& context) {
  DeviceModel model(context.device, job.model, load_weights(job.model, context));
  const int64_t window = job.model.shape.context;
  Random random(job.seed);
  std::vector<uint32_t> text = job.prompt;
  int64_t cached = std::min(std::ssize(text), window);
  std::vector<float> logits = model.begin_text(std::span(text).last(cached));

  JobOutput output;
  while (std::ssize(output.ids) < job.max_tokens) {
    text.push_back(choose(logits, job.temperature, random));
    if (std::ranges::count(job.stop, text.back()) > 0) break;
    output.ids.push_back(text.back());
    if (cached < window) {
      logits = model.extend_text(text.back());
      ++cached;
    } else {
      // The model has never seen a later position. Starting over from half the window costs one pass in many.
      cached = window / 2;
      logits = model.begin_text(std::span(text).last(cached));
    }
    context.report_progress(std::ssize(output.ids), job.max_tokens);
  }
  return output;
}

}  // namespace lullwork
