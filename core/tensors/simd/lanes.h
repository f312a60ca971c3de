// Lets a kernel's arithmetic be written once, for a CPU's vector lanes and for a GPU's threads.
//
// A kernel is a struct with `operator()(lanes, row)`. Its rows are independent. Within a row it loops only through
// `lanes`, which assigns a given index to the same lane in every loop.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define LULLWORK_ARITHMETIC __device__ __forceinline__
#else
#define LULLWORK_ARITHMETIC inline
#endif

namespace lullwork {

// Does what std::bit_cast does, in CUDA kernels too.
template <class To, class From>
LULLWORK_ARITHMETIC To reinterpret_bits(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

// A NaN is returned unchanged.
LULLWORK_ARITHMETIC float clamped(float value, float low, float high) {
  const float raised = value < low ? low : value;
  return raised > high ? high : raised;
}

// Returns e^power to within 1e-6. The power is clamped so that later products do not become subnormal, which would slow
// a CPU down.
LULLWORK_ARITHMETIC float bounded_exp(float power) {
  const float x = clamped(power, -60, 60);
#ifdef __CUDACC__
  return __expf(x);
#else
  // The C library's expf cannot be vectorised. Adding 1.5 x 2^23 leaves the nearest whole number in the low bits.
  constexpr float shifter = 0x1.8p23F;
  const float shifted = (x * 1.44269504F) + shifter;
  const float exponent = shifted - shifter;
  const float remainder = (x - (exponent * 0.693359375F)) + (exponent * 2.12194440e-4F);
  float series = 1.0F / 720;
  series = (series * remainder) + (1.0F / 120);
  series = (series * remainder) + (1.0F / 24);
  series = (series * remainder) + (1.0F / 6);
  series = (series * remainder) + 0.5F;
  series = (series * remainder) + 1;
  series = (series * remainder) + 1;
  return series * reinterpret_bits<float>((reinterpret_bits<uint32_t>(shifted) + 127) << 23);
#endif
}

}  // namespace lullwork
