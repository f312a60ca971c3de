// Chooses the experts for a text from its tokens alone. The tf-idf vector of the text's n-grams is projected to D
// dimensions and compared with the centre of each expert's cluster.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lullwork {

constexpr int64_t max_experts = 1024;

// Hashes each n-gram of a stream of tokens into a bucket.
class NgramHasher {
 public:
  static constexpr int bucket_bits = 22;
  static constexpr uint32_t length_limit = 4;

  NgramHasher(uint32_t min_length, uint32_t max_length) : min_length_(min_length), max_length_(max_length) {}

  // Returns the buckets of the n-grams that end with this token. The span is valid until the next call.
  std::span<const uint32_t> add(uint32_t id);

 private:
  uint32_t min_length_;
  uint32_t max_length_;
  // The most recent token comes first.
  std::array<uint32_t, length_limit> ids_{};
  uint32_t id_count_ = 0;
  std::array<uint32_t, length_limit> buckets_{};
};

struct Router {
  uint32_t min_ngram = 1;
  uint32_t max_ngram = 1;
  // These buckets are the router's features, in ascending order.
  std::vector<uint32_t> buckets;
  // Each occurrence of a feature adds its row of this matrix to the text's vector. The shape is (features, D).
  std::vector<float> vectors;
  // One token adds this vector on average. The shape is (D).
  std::vector<float> mean;
  // Each cluster centre has unit length. The shape is (experts, D).
  std::vector<float> centres;

  int64_t dimensions() const { return std::ssize(mean); }
  int64_t experts() const { return std::ssize(centres) / dimensions(); }
  // Returns the index of the bucket's feature, or -1 if the bucket is not a feature.
  int64_t feature_of(uint32_t bucket) const;
  bool operator==(const Router&) const = default;
};

std::string encode_router(const Router& router);
Router decode_router(std::string_view bytes);

struct Route {
  int64_t expert = 0;
  double weight = 0;
};

// Routes a text that grows token by token. The Router must outlive this object.
class PrefixRouter {
 public:
  explicit PrefixRouter(const Router& router);

  void add(uint32_t id);
  int64_t length() const { return length_; }
  // Returns the centred vector of the text so far. It has unit length, or is all zeros.
  std::vector<float> direction() const;
  // Returns the `count` nearest experts, the best first. Their weights sum to 1.
  std::vector<Route> routes(int64_t count, double temperature) const;

 private:
  const Router* router_;
  NgramHasher ngrams_;
  std::vector<float> sum_;
  int64_t length_ = 0;
};

// Returns true if the experts are chosen again when a text reaches this many tokens. A change of expert costs a pass
// over the whole text, so it is not allowed after every token.
constexpr bool is_routing_point(int64_t length) { return length % 8 == 0 || length <= 2 || length == 4; }

}  // namespace lullwork
