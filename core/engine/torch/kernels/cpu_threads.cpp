#include "core/engine/torch/kernels/cpu_threads.h"

#include <ATen/Parallel.h>

namespace lullwork {

void parallel_for_on_cpu(int64_t count, int64_t grain_size,
                         const std::function<void(int64_t first, int64_t end)>& body) {
  at::parallel_for(0, count, grain_size, body);
}

}  // namespace lullwork
