// These functions run shaders/product.comp, and list the tile sizes that it can be compiled for.
#pragma once

#include "core/engine/vulkan/gpu.h"

namespace lullwork::vulkan {

// MatmulTiles says how a workgroup divides one tile of the result among its workers. The workers are threads on the
// plain path, and subgroups with cooperative matrices.
struct MatmulTiles {
  // The shape is empty on the plain path.
  std::optional<CooperativeShape> cooperative_shape;
  // These are the tile's M, N and K, in elements.
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t depth = 0;
  int64_t worker_rows = 0;
  int64_t worker_columns = 0;

  // Returns the name under which the tuning file and the self-test know these tiles.
  std::string name() const;
};

// Lists the tiles that fit the device, with the one that suits most cards first.
std::vector<MatmulTiles> matmul_candidates(const PhysicalDevice& device, bool cooperative);

void multiply(Gpu& gpu, const Product& product, const MatmulTiles& usual_tiles);

// Returns true if a shader may read the tensor four elements at a time.
inline bool is_vec4_aligned(const DeviceTensor& tensor) { return tensor.offset() % 4 == 0 && tensor.size(-1) % 4 == 0; }

}  // namespace lullwork::vulkan
