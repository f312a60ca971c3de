// Chooses the experts for a text from its tokens alone: tf-idf of short runs, projected, and compared with centres.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lullwork {

constexpr int64_t max_experts = 1024;

// Names each run of tokens by a bucket.
class GramHasher {
 public:
  static constexpr int bucket_bits = 22;
  static constexpr uint32_t longest_possible = 4;

  GramHasher(uint32_t shortest, uint32_t longest) : shortest_(shortest), longest_(longest) {}

  // The buckets of the runs that end with this token. They last until the next call.
  std::span<const uint32_t> add(uint32_t id);

 private:
  uint32_t shortest_;
  uint32_t longest_;
  // The latest first.
  std::array<uint32_t, longest_possible> ids_{};
  uint32_t known_ = 0;
  std::array<uint32_t, longest_possible> buckets_{};
};

struct Router {
  uint32_t shortest_gram = 1;
  uint32_t longest_gram = 1;
  // The features, in rising order.
  std::vector<uint32_t> buckets;
  // (features, D): what each occurrence adds.
  std::vector<float> vectors;
  // (D): what a token adds on average.
  std::vector<float> mean;
  // (experts, D), each of length 1.
  std::vector<float> centres;

  int64_t dimensions() const { return std::ssize(mean); }
  int64_t experts() const { return std::ssize(centres) / dimensions(); }
  // The feature's index, or -1.
  int64_t feature_of(uint32_t bucket) const;
  bool operator==(const Router&) const = default;
};

std::string encode_router(const Router& router);
Router decode_router(std::string_view bytes);

struct Route {
  int64_t expert = 0;
  double weight = 0;
};

// A text so far. The router must outlive it.
class Prefix {
 public:
  explicit Prefix(const Router& router);

  void add(uint32_t id);
  int64_t length() const { return length_; }
  // Of length 1, or all zeros.
  std::vector<float> direction() const;
  // The nearest experts, best first. Their weights sum to 1.
  std::vector<Route> routes(int64_t count, double temperature) const;

 private:
  const Router* router_;
  GramHasher grams_;
  std::vector<float> sum_;
  int64_t length_ = 0;
};

// Whether experts are chosen anew after so many tokens. A change costs a pass over the text, so it is not after each.
constexpr bool is_routing_point(int64_t length) { return length % 8 == 0 || length <= 2 || length == 4; }

}  // namespace lullwork
