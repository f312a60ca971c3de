// Runs a kernel's rows on the widest vectors that this CPU has.
#pragma once

#include <array>

#include "core/tensors/simd/lanes.h"

namespace lullwork {

enum class SimdLevel : uint8_t { basic, avx2, avx512 };

// Returns the widest instruction set of this CPU. The variable ATEN_CPU_CAPABILITY lowers it, as it does for libtorch.
SimdLevel best_simd_level();
const char* name_of(SimdLevel level);

// The lanes that a kernel gets on a CPU. lanes.h explains the scheme.
class CpuLanes {
 public:
  static constexpr bool is_first() { return true; }

  template <class Body>
  static void each(int64_t count, Body body) {
#pragma omp simd
    for (int64_t i = 0; i < count; ++i) body(i);
  }

  template <class Body>
  static void each_in_groups(int64_t groups, int64_t size, Body body) {
    for (int64_t group = 0; group < groups; ++group) each(size, [&](int64_t i) { body(group, i); });
  }

  // Each turn of this loop may call own_sum(). A GPU gives each thread a turn, and a CPU vectorises the sums instead.
  template <class Body>
  static void each_with_own_sum(int64_t count, Body body) {
    for (int64_t i = 0; i < count; ++i) body(i);
  }

  template <class Term>
  static float own_sum(int64_t count, Term term) {
    float total = 0;
#pragma omp simd reduction(+ : total)
    for (int64_t i = 0; i < count; ++i) total += term(i);
    return total;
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
  // The terms are combined in the same order at every vector width, so every CPU gets the same bits.
  template <class Term, class Combine>
  static float reduce(int64_t count, float start, Term term, Combine combine) {
    constexpr int64_t lanes = 32;
    std::array<float, lanes> parts{};
    parts.fill(start);
    int64_t first = 0;
    const auto accumulate = [&](int64_t lane) { parts[lane] = combine(parts[lane], term(first + lane)); };
    for (; first + lanes <= count; first += lanes) each(lanes, accumulate);
    each(count - first, accumulate);
#pragma GCC unroll 5
    for (int64_t half = lanes / 2; half > 0; half /= 2)
      each(half, [&](int64_t lane) { parts[lane] = combine(parts[lane], parts[lane + half]); });
    return parts[0];
  }
};

namespace by_simd_level {

// The kernel is passed by value, so that the compiler knows that no store changes it.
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

}  // namespace by_simd_level

// Runs the rows from `first` up to but not including `end`.
template <class Kernel>
void run_rows(const Kernel& kernel, int64_t first, int64_t end) {
  switch (best_simd_level()) {
    case SimdLevel::avx512:
      return by_simd_level::avx512(kernel, first, end);
    case SimdLevel::avx2:
      return by_simd_level::avx2(kernel, first, end);
    case SimdLevel::basic:
      return by_simd_level::basic(kernel, first, end);
  }
}

}  // namespace lullwork
