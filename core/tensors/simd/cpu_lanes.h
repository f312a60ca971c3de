// Runs a kernel's rows on the widest vectors that this CPU has.
#pragma once

#include <array>

#include "core/tensors/simd/lanes.h"

namespace lullwork {

enum class Vectors : uint8_t { basic, avx2, avx512 };

// ATEN_CPU_CAPABILITY lowers it, as it does for libtorch.
Vectors widest_vectors();
const char* name_of(Vectors vectors);

class CpuLanes {
 public:
  static constexpr bool is_first() { return true; }

  template <class Body>
  static void each(int64_t count, Body body) {
#pragma omp simd
    for (int64_t at = 0; at < count; ++at) body(at);
  }

  template <class Body>
  static void each_in_groups(int64_t groups, int64_t size, Body body) {
    for (int64_t group = 0; group < groups; ++group) each(size, [&](int64_t at) { body(group, at); });
  }

  template <class Term>
  static float sum(int64_t count, Term term) {
    return reduce(count, 0, term, [](float one, float other) { return one + other; });
  }

  template <class Term>
  static float largest(int64_t count, Term term) {
    return reduce(count, -INFINITY, term, [](float one, float other) { return other > one ? other : one; });
  }

 private:
  // The order is the same at every width of vector.
  template <class Term, class Join>
  static float reduce(int64_t count, float start, Term term, Join join) {
    constexpr int64_t lanes = 32;
    std::array<float, lanes> parts{};
    parts.fill(start);
    int64_t first = 0;
    const auto take = [&](int64_t lane) { parts[lane] = join(parts[lane], term(first + lane)); };
    for (; first + lanes <= count; first += lanes) each(lanes, take);
    each(count - first, take);
#pragma GCC unroll 5
    for (int64_t half = lanes / 2; half > 0; half /= 2)
      each(half, [&](int64_t lane) { parts[lane] = join(parts[lane], parts[lane + half]); });
    return parts[0];
  }
};

namespace by_vectors {

// The kernel is a copy, so that the compiler knows that no store changes it.
template <class Kernel>
[[gnu::flatten]] void basic(Kernel kernel, int64_t first, int64_t end) {
  for (int64_t row = first; row < end; ++row) kernel(CpuLanes(), row);
}

template <class Kernel>
[[gnu::flatten, gnu::target("avx2,fma")]] void avx2(Kernel kernel, int64_t first, int64_t end) {
  for (int64_t row = first; row < end; ++row) kernel(CpuLanes(), row);
}

template <class Kernel>
[[gnu::flatten, gnu::target("avx2,fma,avx512f,avx512bw,avx512dq,avx512vl")]] void avx512(Kernel kernel, int64_t first,
                                                                                         int64_t end) {
  for (int64_t row = first; row < end; ++row) kernel(CpuLanes(), row);
}

}  // namespace by_vectors

template <class Kernel>
void run_rows(const Kernel& kernel, int64_t first, int64_t end) {
  switch (widest_vectors()) {
    case Vectors::avx512:
      return by_vectors::avx512(kernel, first, end);
    case Vectors::avx2:
      return by_vectors::avx2(kernel, first, end);
    case Vectors::basic:
      return by_vectors::basic(kernel, first, end);
  }
}

}  // namespace lullwork
