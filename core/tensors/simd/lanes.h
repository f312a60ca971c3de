// Lets a kernel's arithmetic be written once, for a CPU's vector lanes and for a GPU's threads.
//
// A kernel is a struct with `operator()(lanes, row)`. Its rows are independent. Within a row it loops only through
// `lanes`, which gives an index to the same lane in every loop.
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

template <class To, class From>
LULLWORK_ARITHMETIC To same_bits(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

// A NaN stays one.
LULLWORK_ARITHMETIC float kept_between(float value, float least, float most) {
  const float raised = value < least ? least : value;
  return raised > most ? most : raised;
}

// Within 1e-6 of e^x. The range stops short of where products turn subnormal, which would slow a CPU down.
LULLWORK_ARITHMETIC float bounded_exp(float power) {
  const float x = kept_between(power, -60, 60);
#ifdef __CUDACC__
  return __expf(x);
#else
  // The C library's cannot be vectorised. Adding 1.5 x 2^23 leaves the nearest whole number in the low bits.
  constexpr float shifter = 0x1.8p23F;
  const float shifted = (x * 1.44269504F) + shifter;
  const float doublings = shifted - shifter;
  const float rest = (x - (doublings * 0.693359375F)) + (doublings * 2.12194440e-4F);
  float series = 1.0F / 720;
  series = (series * rest) + (1.0F / 120);
  series = (series * rest) + (1.0F / 24);
  series = (series * rest) + (1.0F / 6);
  series = (series * rest) + 0.5F;
  series = (series * rest) + 1;
  series = (series * rest) + 1;
  return series * same_bits<float>((same_bits<uint32_t>(shifted) + 127) << 23);
#endif
}

}  // namespace lullwork
