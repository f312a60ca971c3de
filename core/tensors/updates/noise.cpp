#include "core/tensors/updates/noise.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/binary.h"
#include "core/base/error.h"
#include "core/base/random.h"

namespace lullwork {
namespace {

constexpr std::string_view magic = "LWES";
constexpr uint32_t version = 1;
// Below this a weight's change could be subnormal, which processors treat differently.
constexpr float least_rate = 0x1p-60F;
constexpr float most_rate = 1000;
constexpr size_t word_bits = 64;

// For each byte, its bits as 1 and -1, the lowest first.
constexpr auto signs_of_bytes = [] {
  std::array<std::array<int32_t, 8>, 256> signs{};
  for (size_t byte = 0; byte < signs.size(); ++byte) {
    for (size_t bit = 0; bit < 8; ++bit) signs[byte][bit] = (byte >> bit & 1) == 1 ? 1 : -1;
  }
  return signs;
}();

// Twice the rank, so that equal scores can share the mean of theirs.
std::vector<int32_t> doubled_ranks(const std::vector<float>& scores) {
  std::vector<float> sorted = scores;
  std::ranges::sort(sorted);
  std::vector<int32_t> ranks;
  for (const float score : scores) {
    const auto [first, end] = std::ranges::equal_range(sorted, score);
    ranks.push_back(static_cast<int32_t>((first - sorted.begin()) + (end - sorted.begin()) - 1));
  }
  return ranks;
}

}  // namespace

void add_noise(Tensor& tensor, std::string_view name, uint64_t seed, int64_t pair, float size) {
  // SplitMix64's Nth output depends on its state and N alone, so it is a counter-based generator.
  Random noise = stream_for(seed, pair, name);
  uint64_t word = 0;
  for (size_t at = 0; at < tensor.values.size(); ++at, word >>= 1) {
    if (at % word_bits == 0) word = noise.next();
    tensor.values[at] += static_cast<float>((2 * static_cast<int32_t>(word & 1)) - 1) * size;
  }
}

bool is_nudge(std::string_view update) { return update.starts_with(magic); }

std::string encode_nudge(const EsUpdate& nudge) {
  std::string bytes(magic);
  append_number(bytes, version);
  append_number(bytes, nudge.seed);
  append_number(bytes, nudge.rate < least_rate ? 0 : nudge.rate);
  append_number(bytes, static_cast<uint32_t>(nudge.scores.size() / 2));
  for (const float score : nudge.scores) append_number(bytes, score);
  return bytes;
}

EsUpdate decode_nudge(std::string_view bytes) {
  BinaryReader reader(bytes, "update of scores");
  reader.expect_header(magic, version);
  EsUpdate nudge{reader.number<uint64_t>(), reader.number<float>()};
  const int64_t pairs = reader.number<uint32_t>();
  const bool has_rate = nudge.rate == 0 || (nudge.rate >= least_rate && nudge.rate <= most_rate);
  if (!has_rate || pairs < 1 || pairs > max_noise_pairs)
    fail("The update's rate or its number of scores is out of range.");
  for (int64_t left = 2 * pairs; left > 0; --left) {
    const float score = nudge.scores.emplace_back(reader.number<float>());
    if (score != 0 && !std::isnormal(score)) fail("The update holds a score that is not finite, or subnormal.");
  }
  reader.expect_end();
  return nudge;
}

void apply_nudge(const EsUpdate& nudge, std::string_view name, Tensor& tensor) {
  const std::vector<int32_t> ranks = doubled_ranks(nudge.scores);
  const int64_t pairs = std::ssize(ranks) / 2;
  std::vector<std::pair<Random, int32_t>> voices;
  for (int64_t pair = 0; pair < pairs; ++pair) {
    if (const int32_t lead = ranks[(2 * pair) + 1] - ranks[2 * pair]; lead != 0)
      voices.emplace_back(stream_for(nudge.seed, pair, name), lead);
  }
  const auto unit = static_cast<float>(nudge.rate / static_cast<double>(pairs * 2 * ((2 * pairs) - 1)));
  for (size_t first = 0; first < tensor.values.size(); first += word_bits) {
    std::array<int32_t, word_bits> sums{};
    for (auto& [noise, lead] : voices) {
      uint64_t word = noise.next();
      for (size_t byte = 0; byte < 8; ++byte, word >>= 8) {
        for (size_t bit = 0; bit < 8; ++bit) sums[(8 * byte) + bit] += lead * signs_of_bytes[word & 255][bit];
      }
    }
    for (size_t at = 0; at < std::min(word_bits, tensor.values.size() - first); ++at)
      tensor.values[first + at] += unit * static_cast<float>(sums[at]);
  }
}

}  // namespace lullwork
