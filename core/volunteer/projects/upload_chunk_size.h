// UploadChunkSize adapts how much of a blob one request carries. Proxies limit the size of a request, and some limit
// its duration.
#pragma once

#include <algorithm>
#include <cstdint>

namespace lullwork {

class UploadChunkSize {
 public:
  static constexpr int64_t largest_bytes = 32'000'000;

  int64_t bytes() const { return bytes_; }

  // Call this after status 413. It returns false if a smaller chunk is not worth trying.
  bool record_too_large(int64_t tried_bytes) {
    bytes_ = ceiling_ = std::max(smallest_bytes, tried_bytes / 2);
    return bytes_ < tried_bytes;
  }
  // A proxy that buffers a request drops all of it when it takes too long, so the next attempt carries less.
  void record_interruption() { bytes_ = std::min(bytes_, std::max(smallest_after_break_bytes, bytes_ / 2)); }
  void record_success() { bytes_ = std::min(ceiling_, bytes_ + (bytes_ / 8)); }

 private:
  static constexpr int64_t smallest_bytes = 16'000;
  static constexpr int64_t smallest_after_break_bytes = 1'000'000;

  int64_t ceiling_ = largest_bytes;
  int64_t bytes_ = largest_bytes;
};

}  // namespace lullwork
