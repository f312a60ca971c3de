#include "core/tensors/simd/cpu_lanes.h"

#include "core/base/process/environment.h"

namespace lullwork {
namespace {

Vectors find_widest() {
#ifdef _MSC_VER
  // It cannot compile one function for other vectors than the rest.
  return Vectors::basic;
#else
  const std::string limit = environment_variable("ATEN_CPU_CAPABILITY");
  if (limit == "default" || !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return Vectors::basic;
  const bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  return has_avx512 && limit != "avx2" ? Vectors::avx512 : Vectors::avx2;
#endif
}

}  // namespace

Vectors widest_vectors() {
  static const Vectors widest = find_widest();
  return widest;
}

const char* name_of(Vectors vectors) {
  constexpr std::array names = {"SSE2", "AVX2", "AVX-512"};
  return names.at(static_cast<size_t>(vectors));
}

}  // namespace lullwork
