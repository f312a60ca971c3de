#include "core/methods/common/sample.h"

#include <algorithm>

#include "core/base/text/plain_text.h"

namespace lullwork {
namespace {

constexpr double temperature = 0.7;
constexpr double shortest_pause_seconds = 5;
// An aggregation may have to wait for a sample, so samples get at most this share of the time.
constexpr double time_share = 0.02;

}  // namespace

OwnerJob sample_job(std::string tag, const ModelRef& model, const SampleConfig& config, int64_t seed) {
  return {std::move(tag), GenerateJob{model, config.prompt, config.max_tokens, temperature, seed, config.stop},
          /*may_fail=*/true};
}

std::string sample_text(const SampleConfig& config, const std::vector<uint32_t>& ids) {
  std::string bytes = config.decode(ids);
  std::erase(bytes, '\r');
  // An invalid byte grows to three bytes when it is replaced.
  std::string text = plain_text(bytes.substr(0, max_sample_bytes / 3));
  // The last character may have been cut short.
  for (constexpr std::string_view replacement = "\uFFFD"; text.ends_with(replacement);) {
    text.resize(text.size() - replacement.size());
  }
  constexpr const char* blanks = " \t\n";
  text.erase(text.find_last_not_of(blanks) + 1);
  return text.erase(0, text.find_first_not_of(blanks));
}

double pause_after_sample(double seconds_taken) { return std::max(shortest_pause_seconds, seconds_taken / time_share); }

}  // namespace lullwork
