#include "core/tensors/updates/fingerprint.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/binary.h"
#include "core/base/random.h"

namespace lullwork {
namespace {

constexpr size_t sketch_length = 1024;
constexpr size_t sign_count = 1 << 16;

// Each run of weights gets a stretch of random signs and a random rotation, which vectorises where a hash for each
// weight would not.
class Sketcher {
 public:
  explicit Sketcher(uint64_t secret) : random_(secret), signs_(sign_count + sketch_length) {
    for (float& sign : signs_) sign = (random_.next() & 1) == 0 ? 1.0F : -1.0F;
  }

  void add(const std::vector<float>& values, double scale) {
    std::vector<float> sums(2 * sketch_length);
    for (size_t first = 0; first < values.size(); first += sketch_length) {
      const size_t rotation = random_.below(sketch_length);
      const size_t stretch = random_.below(sign_count);
      const size_t count = std::min(sketch_length, values.size() - first);
      for (size_t at = 0; at < count; ++at) sums[rotation + at] += signs_[stretch + at] * values[first + at];
    }
    for (size_t at = 0; at < sums.size(); ++at) sketch_[at % sketch_length] += static_cast<float>(scale * sums[at]);
  }

  const std::vector<float>& sketch() const { return sketch_; }

 private:
  Random random_;
  std::vector<float> signs_;
  std::vector<float> sketch_ = std::vector<float>(sketch_length);
};

double dot(std::span<const float> first, std::span<const float> second) {
  return std::inner_product(first.begin(), first.end(), second.begin(), 0.0, std::plus(),
                            [](double one, double other) { return one * other; });
}

float largest_magnitude(const std::vector<float>& values) {
  float largest = 0;
  for (const float value : values) largest = std::max(largest, std::abs(value));
  return largest;
}

double root_mean_square(const std::vector<float>& values) {
  return values.empty() ? 0 : std::sqrt(dot(values, values) / static_cast<double>(values.size()));
}

}  // namespace

double Fingerprint::size() const { return root_mean_square(sizes); }

double Fingerprint::peak() const { return largest_magnitude(peaks); }

Fingerprint fingerprint_of(const CodedDelta& delta, uint64_t secret) {
  Fingerprint fingerprint;
  Sketcher sketcher(secret);
  for (const auto& [name, shape] : delta.layout()) {
    const std::vector<float> values = delta.values_of(name);
    const double size = root_mean_square(values);
    fingerprint.sizes.push_back(static_cast<float>(size));
    fingerprint.peaks.push_back(largest_magnitude(values));
    sketcher.add(values, size > 0 ? 1 / size : 0);
    fingerprint.kind = static_cast<uint32_t>(stream_for(fingerprint.kind, 0, name).next());
  }
  fingerprint.sketch = sketcher.sketch();
  return fingerprint;
}

Fingerprint fingerprint_of(const std::vector<PackedTensors>& blobs, uint32_t kind, uint64_t secret) {
  Fingerprint fingerprint{.kind = kind};
  for (const PackedTensors& blob : blobs) {
    Sketcher sketcher(secret);
    double squares = 0;
    for (const auto& [name, shape] : blob.layout()) {
      const std::vector<float> values = blob.tensor(name).values;
      squares += dot(values, values);
      sketcher.add(values, 1);
    }
    const double size = std::sqrt(squares / static_cast<double>(std::max<int64_t>(1, element_count(blob.layout()))));
    fingerprint.sizes.push_back(static_cast<float>(size));
    for (const float sum : sketcher.sketch())
      fingerprint.sketch.push_back(size > 0 ? static_cast<float>(sum / size) : 0);
  }
  fingerprint.peaks = fingerprint.sizes;
  return fingerprint;
}

double cosine_similarity(std::span<const float> first, std::span<const float> second) {
  if (first.size() != second.size()) return 0;
  const double lengths = std::sqrt(dot(first, first) * dot(second, second));
  return lengths > 0 ? dot(first, second) / lengths : 0;
}

std::string encode_fingerprint(const Fingerprint& fingerprint) {
  std::string bytes;
  for (const std::vector<float>* const part : {&fingerprint.sizes, &fingerprint.peaks, &fingerprint.sketch}) {
    append_number(bytes, static_cast<uint32_t>(part->size()));
    for (const float value : *part) append_number(bytes, value);
  }
  append_number(bytes, fingerprint.kind);
  return to_hex(bytes);
}

Fingerprint decode_fingerprint(std::string_view text) {
  const std::string bytes = from_hex(text);
  BinaryReader reader(bytes, "fingerprint");
  Fingerprint fingerprint;
  for (std::vector<float>* const part : {&fingerprint.sizes, &fingerprint.peaks, &fingerprint.sketch}) {
    for (auto left = reader.number<uint32_t>(); left > 0; --left) part->push_back(reader.number<float>());
  }
  fingerprint.kind = reader.number<uint32_t>();
  return fingerprint;
}

}  // namespace lullwork
