// Autotuner times the tile sizes on the card itself, and caches the times for each card, driver and version of
// Lullwork.
#pragma once

#include "core/base/files/files.h"
#include "core/engine/vulkan/attention.h"
#include "core/engine/vulkan/matmul.h"

namespace lullwork::vulkan {

template <class Tiles>
struct TunedTiles {
  Tiles tiles;
  // This is the time for one floating-point operation.
  double seconds = 0;
};

class Autotuner {
 public:
  // If the folder's path is empty, nothing is cached.
  Autotuner(Gpu& gpu, const Path& folder);

  // Both functions return the fastest candidate. They return nothing if no candidate fits, or if the driver can compile
  // none.
  std::optional<TunedTiles<MatmulTiles>> matmul(ElementType type, bool cooperative);
  std::optional<TunedTiles<AttentionTiles>> attention(ElementType type, bool cooperative, int64_t head_width);

 private:
  // A Benchmark prepares work of about this size. It returns the function that runs the work, and the work's FLOPs.
  template <class Tiles>
  using Benchmark = std::function<std::pair<std::function<void(const Tiles&)>, double>(int64_t size)>;

  template <class Tiles>
  std::optional<TunedTiles<Tiles>> fastest(const std::string& purpose, const std::vector<Tiles>& candidates,
                                           const Benchmark<Tiles>& benchmark);
  double seconds_for(const std::function<void()>& action);
  void save() const;

  Gpu& gpu_;
  Path file_;
  // The keys are made of the purpose and the tiles' name.
  std::map<std::string, double> seconds_;
};

}  // namespace lullwork::vulkan
