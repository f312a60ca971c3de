#include "core/methods/sample.h"

#include <algorithm>

#include "core/protocol/plain_text.h"

namespace lullwork {
namespace {

constexpr int64_t sample_tokens = 200;
constexpr double temperature = 0.7;
constexpr double shortest_pause_seconds = 5;
// A fold may have to wait for a sample, so samples get this share of the time at most.
constexpr double time_share = 0.02;

}  // namespace

OwnerJob sample_job(std::string tag, const ModelRef& model, int64_t seed) {
  // Bytes have no token that starts a text, and the start of a line is the nearest thing.
  return {std::move(tag), GenerateJob{model, {'\n'}, sample_tokens, temperature, seed}, /*may_fail=*/true};
}

std::string sample_text(const std::vector<uint32_t>& ids) {
  std::string bytes;
  for (const uint32_t id : ids) {
    if (id != '\r') bytes += static_cast<char>(id);
  }
  std::string text = plain_text(bytes);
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
