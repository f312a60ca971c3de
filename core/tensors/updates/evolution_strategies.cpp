#include "core/tensors/updates/evolution_strategies.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/binary.h"
#include "core/base/error.h"
#include "core/base/random.h"

namespace lullwork {
namespace {

constexpr std::string_view es_update_magic = "LWES";
constexpr uint32_t es_update_version = 1;
// Below this rate a weight's change could be subnormal, which processors treat differently.
constexpr float min_es_rate = 0x1p-60F;
constexpr float max_es_rate = 1000;
constexpr size_t word_bits = 64;

// Maps each byte to its eight bits as 1 and -1, with the lowest bit first.
constexpr auto signs_of_bytes = [] {
  std::array<std::array<int32_t, 8>, 256> signs{};
  for (size_t byte = 0; byte < signs.size(); ++byte) {
    for (size_t bit = 0; bit < 8; ++bit) signs[byte][bit] = (byte >> bit & 1) == 1 ? 1 : -1;
  }
  return signs;
}();

// The ranks are doubled, so that the mean rank which equal scores share is still an integer.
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
  Random noise = random_stream(seed, pair, name);
  uint64_t word = 0;
  for (size_t i = 0; i < tensor.values.size(); ++i, word >>= 1) {
    if (i % word_bits == 0) word = noise.next();
    tensor.values[i] += static_cast<float>((2 * static_cast<int32_t>(word & 1)) - 1) * size;
  }
}

bool is_es_update(std::string_view bytes) { return bytes.starts_with(es_update_magic); }

std::string encode_es_update(const EsUpdate& update) {
  std::string bytes(es_update_magic);
  append_number(bytes, es_update_version);
  append_number(bytes, update.seed);
  append_number(bytes, update.rate < min_es_rate ? 0 : update.rate);
  append_number(bytes, static_cast<uint32_t>(update.scores.size() / 2));
  for (const float score : update.scores) append_number(bytes, score);
  return bytes;
}

EsUpdate decode_es_update(std::string_view bytes) {
  BinaryReader reader(bytes, "update of scores");
  reader.expect_header(es_update_magic, es_update_version);
  EsUpdate update{reader.number<uint64_t>(), reader.number<float>()};
  const int64_t pairs = reader.number<uint32_t>();
  const bool has_rate = update.rate == 0 || (update.rate >= min_es_rate && update.rate <= max_es_rate);
  if (!has_rate || pairs < 1 || pairs > max_noise_pairs)
    fail("The update's rate or its number of scores is out of range.");
  for (int64_t left = 2 * pairs; left > 0; --left) {
    const float score = update.scores.emplace_back(reader.number<float>());
    if (score != 0 && !std::isnormal(score)) fail("The update holds a score that is not finite, or subnormal.");
  }
  reader.expect_end();
  return update;
}

void apply_es_update(const EsUpdate& update, std::string_view name, Tensor& tensor) {
  const std::vector<int32_t> ranks = doubled_ranks(update.scores);
  const int64_t pairs = std::ssize(ranks) / 2;
  std::vector<std::pair<Random, int32_t>> weighted_noises;
  for (int64_t pair = 0; pair < pairs; ++pair) {
    if (const int32_t rank_difference = ranks[(2 * pair) + 1] - ranks[2 * pair]; rank_difference != 0)
      weighted_noises.emplace_back(random_stream(update.seed, pair, name), rank_difference);
  }
  const auto step_size = static_cast<float>(update.rate / static_cast<double>(pairs * 2 * ((2 * pairs) - 1)));
  for (size_t first = 0; first < tensor.values.size(); first += word_bits) {
    std::array<int32_t, word_bits> sums{};
    for (auto& [noise, rank_difference] : weighted_noises) {
      uint64_t word = noise.next();
      for (size_t byte = 0; byte < 8; ++byte, word >>= 8) {
        for (size_t bit = 0; bit < 8; ++bit)
          sums[(8 * byte) + bit] += rank_difference * signs_of_bytes[word & 255][bit];
      }
    }
    for (size_t i = 0; i < std::min(word_bits, tensor.values.size() - first); ++i)
      tensor.values[first + i] += step_size * static_cast<float>(sums[i]);
  }
}

}  // namespace lullwork
