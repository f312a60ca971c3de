// KernelSelector decides which tiles a device uses for matmuls and for attention. It takes the fastest that have
// matched known answers on that device.
#pragma once

#include "core/engine/vulkan/autotuner.h"

namespace lullwork::vulkan {

class KernelSelector {
 public:
  // The checks run through `backend`, which must ask this object for its tiles.
  KernelSelector(Backend& backend, Gpu& gpu, const DeviceOptions& options, const Path& tuning_folder);

  // Tunes and checks every shader in this compute type. If cooperative matrices fail, the plain path is used instead.
  const Readiness& prepare(ElementType type);

  // Both functions prepare the type if that has not been done.
  MatmulTiles matmul(ElementType type);
  // The first use of a head width tunes and checks it, and so waits for the device. A wrong result is an Error.
  AttentionTiles attention(ElementType type, int64_t head_width);

 private:
  struct TypeState {
    Readiness readiness;
    bool may_use_cooperative = false;
    MatmulTiles matmul;
    std::map<int64_t, AttentionTiles> attention;
  };

  // `tune` returns the fastest tiles of one path, `in_use` is where the back end looks for its tiles, and `run_check`
  // checks the tiles in use. The result lists all checks. If the last one has passed, the tiles in use are sound.
  template <class Tiles>
  std::vector<SelfTestCheck> choose(TypeState& state, bool tries_cooperative, Tiles& in_use,
                                    const std::function<std::optional<TunedTiles<Tiles>>(bool cooperative)>& tune,
                                    const std::function<SelfTestCheck()>& run_check);
  std::vector<SelfTestCheck> choose_attention(ElementType type, int64_t head_width);

  Backend& backend_;
  Gpu& gpu_;
  DeviceOptions options_;
  Autotuner autotuner_;
  std::map<ElementType, TypeState> types_;
};

}  // namespace lullwork::vulkan
