// These functions run shaders/attention.comp, and list the tile sizes that it can be compiled for.
#pragma once

#include "core/engine/vulkan/gpu.h"

namespace lullwork::vulkan {

struct AttentionTiles {
  // The shape is empty on the plain path.
  std::optional<CooperativeShape> cooperative_shape;
  // A workgroup owns `own_tokens` queries, or keys while it computes their gradients. It visits `other_tokens` of the
  // other side at a time.
  int64_t own_tokens = 0;
  int64_t other_tokens = 0;
  int64_t threads = 0;

  // Returns the name under which the tuning file and the self-test know these tiles.
  std::string name() const;
};

// Lists the tiles that fit the device for heads of this width, with the one that suits most cards first. The list may
// be empty.
std::vector<AttentionTiles> attention_candidates(const PhysicalDevice& device, bool cooperative, int64_t head_width);

// The output is (N, H, D), and the log-sum-exps are (N, H).
AttentionOutput attend(Gpu& gpu, const Attention& attention, const AttentionTiles& tiles);
AttentionGradients attend_backward(Gpu& gpu, const Attention& attention, const AttentionOutput& attended,
                                   const DeviceTensor& output_gradient, const AttentionTiles& tiles);

}  // namespace lullwork::vulkan
