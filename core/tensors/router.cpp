#include "core/tensors/router.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/binary.h"
#include "core/base/error.h"

namespace lullwork {
namespace {

constexpr std::string_view router_magic = "LWRT";
constexpr uint32_t router_version = 1;
constexpr uint32_t max_dimensions = 1024;

template <class Number>
void append_all(std::string& bytes, const std::vector<Number>& numbers) {
  bytes.append(reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number));
}

template <class Number>
std::vector<Number> take_all(BinaryReader& reader, uint64_t count) {
  const std::string_view bytes = reader.take(count * sizeof(Number));
  std::vector<Number> numbers(count);
  for (size_t i = 0; i < count; ++i) numbers[i] = number_at<Number>(bytes, i * sizeof(Number));
  return numbers;
}

std::vector<float> take_floats(BinaryReader& reader, uint64_t count) {
  std::vector<float> values = take_all<float>(reader, count);
  // The limit keeps any sum over a text from overflowing.
  if (!std::ranges::all_of(values, [](float value) { return std::abs(value) < 1e6F; }))
    fail("The router holds a number that is not finite, or far too large.");
  return values;
}

}  // namespace

std::span<const uint32_t> NgramHasher::add(uint32_t id) {
  std::shift_right(ids_.begin(), ids_.end(), 1);
  ids_[0] = id;
  id_count_ = std::min(id_count_ + 1, max_length_);
  uint64_t hash = 0;
  size_t count = 0;
  for (uint32_t length = 1; length <= id_count_; ++length) {
    hash = (hash + ids_[length - 1] + 1) * 0x9E3779B97F4A7C15ULL;
    if (length >= min_length_) buckets_[count++] = static_cast<uint32_t>(hash >> (64 - bucket_bits));
  }
  return std::span(buckets_).first(count);
}

int64_t Router::feature_of(uint32_t bucket) const {
  const auto found = std::ranges::lower_bound(buckets, bucket);
  return found != buckets.end() && *found == bucket ? found - buckets.begin() : -1;
}

std::string encode_router(const Router& router) {
  std::string bytes(router_magic);
  for (const int64_t number : {int64_t{router_version}, int64_t{router.min_ngram}, int64_t{router.max_ngram},
                               std::ssize(router.buckets), router.dimensions(), router.experts()})
    append_number(bytes, static_cast<uint32_t>(number));
  append_all(bytes, router.buckets);
  for (const std::vector<float>* part : {&router.vectors, &router.mean, &router.centres}) append_all(bytes, *part);
  return bytes;
}

Router decode_router(std::string_view bytes) {
  BinaryReader reader(bytes, "router");
  reader.expect_header(router_magic, router_version);
  Router router{reader.number<uint32_t>(), reader.number<uint32_t>()};
  const uint64_t features = reader.number<uint32_t>();
  const uint64_t dimensions = reader.number<uint32_t>();
  const uint64_t experts = reader.number<uint32_t>();
  if (router.min_ngram < 1 || router.min_ngram > router.max_ngram || router.max_ngram > NgramHasher::length_limit ||
      dimensions < 1 || dimensions > max_dimensions || experts < 1 || experts > max_experts)
    fail("The router's sizes are out of range.");
  router.buckets = take_all<uint32_t>(reader, features);
  if (std::ranges::adjacent_find(router.buckets, std::greater_equal()) != router.buckets.end())
    fail("The router's features are out of order.");
  router.vectors = take_floats(reader, features * dimensions);
  router.mean = take_floats(reader, dimensions);
  router.centres = take_floats(reader, experts * dimensions);
  reader.expect_end();
  return router;
}

PrefixRouter::PrefixRouter(const Router& router)
    : router_(&router), ngrams_(router.min_ngram, router.max_ngram), sum_(router.dimensions()) {}

void PrefixRouter::add(uint32_t id) {
  ++length_;
  for (const uint32_t bucket : ngrams_.add(id)) {
    const int64_t feature = router_->feature_of(bucket);
    if (feature < 0) continue;
    const float* const vector = &router_->vectors[feature * sum_.size()];
    for (size_t i = 0; i < sum_.size(); ++i) sum_[i] += vector[i];
  }
}

std::vector<float> PrefixRouter::direction() const {
  std::vector<float> centred = sum_;
  double squares = 0;
  for (size_t i = 0; i < centred.size(); ++i) {
    centred[i] -= static_cast<float>(length_) * router_->mean[i];
    squares += static_cast<double>(centred[i]) * centred[i];
  }
  if (squares == 0) return centred;
  for (float& value : centred) value = static_cast<float>(value / std::sqrt(squares));
  return centred;
}

std::vector<Route> PrefixRouter::routes(int64_t count, double temperature) const {
  const std::vector<float> embedding = direction();
  std::vector<Route> all;
  for (int64_t expert = 0; expert < router_->experts(); ++expert) {
    const float* const centre = &router_->centres[expert * embedding.size()];
    all.push_back({expert, std::inner_product(embedding.begin(), embedding.end(), centre, 0.0)});
  }
  count = std::min(count, std::ssize(all));
  std::ranges::partial_sort(all, all.begin() + count, {},
                            [](const Route& route) { return std::pair(-route.weight, route.expert); });
  all.resize(count);
  const double nearest = all.front().weight;
  double total = 0;
  for (Route& route : all) total += route.weight = std::exp((route.weight - nearest) / temperature);
  for (Route& route : all) route.weight /= total;
  return all;
}

}  // namespace lullwork
