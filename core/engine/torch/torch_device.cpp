#include "core/engine/torch/torch_device.h"

#include <ATen/Parallel.h>

#include "core/engine/torch/torch_backend.h"
#include "core/tensors/simd/cpu_lanes.h"

namespace lullwork {

Device open_torch_cpu(const DeviceOptions& options) {
  return {.backend = std::make_shared<TorchBackend>(c10::kCPU, nullptr, options, /*has_tf32=*/false),
          .name = "CPU",
          .details = formatted("{}, {} threads", name_of(best_simd_level()), at::get_num_threads()),
          .precision = options.precision.value_or(Precision::fp32)};
}

void set_torch_threads(int threads) { at::set_num_threads(threads); }

}  // namespace lullwork
