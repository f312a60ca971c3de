#include "core/tensors/simd/cpu_lanes.h"

#include "core/base/process/environment.h"

namespace lullwork {
namespace {

SimdLevel detect_simd_level() {
#ifdef _MSC_VER
  // MSVC cannot compile a single function for another instruction set than the rest of its file.
  return SimdLevel::basic;
#else
  const std::string limit = environment_variable("ATEN_CPU_CAPABILITY");
  if (limit == "default" || !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return SimdLevel::basic;
  const bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  return has_avx512 && limit != "avx2" ? SimdLevel::avx512 : SimdLevel::avx2;
#endif
}

}  // namespace

SimdLevel best_simd_level() {
  static const SimdLevel level = detect_simd_level();
  return level;
}

const char* name_of(SimdLevel level) {
  constexpr std::array names = {"SSE2", "AVX2", "AVX-512"};
  return names.at(static_cast<size_t>(level));
}

}  // namespace lullwork
