#include "core/tensors/cpu_lanes.h"

#include <cstdlib>
#include <string_view>

namespace lullwork {
namespace {

Vectors find_widest() {
  const char* const setting = std::getenv("ATEN_CPU_CAPABILITY");
  const std::string_view limit = setting == nullptr ? "" : setting;
  if (limit == "default" || !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return Vectors::basic;
  const bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  return has_avx512 && limit != "avx2" ? Vectors::avx512 : Vectors::avx2;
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
