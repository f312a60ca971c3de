// Times the tile sizes on the card itself, and remembers the times for each card, driver and version of Lullwork.
#pragma once

#include "core/base/files/files.h"
#include "core/engine/vulkan/attention.h"
#include "core/engine/vulkan/products.h"

namespace lullwork::vulkan {

template <class Tiles>
struct Tuned {
  Tiles tiles;
  // For one floating-point operation.
  double seconds = 0;
};

class Tuner {
 public:
  // With an empty folder, nothing is remembered.
  Tuner(Gpu& gpu, const Path& folder);

  // The fastest candidate. There is none where none fits, or where the driver can compile none.
  std::optional<Tuned<ProductTiles>> products(ElementType type, bool cooperative);
  std::optional<Tuned<AttentionTiles>> attention(ElementType type, bool cooperative, int64_t head_width);

 private:
  // Prepares a task of about this size, and returns the function that runs it and its floating-point operations.
  template <class Tiles>
  using Task = std::function<std::pair<std::function<void(const Tiles&)>, double>(int64_t size)>;

  template <class Tiles>
  std::optional<Tuned<Tiles>> fastest(const std::string& purpose, const std::vector<Tiles>& candidates,
                                      const Task<Tiles>& task);
  double seconds_for(const std::function<void()>& action);
  void save() const;

  Gpu& gpu_;
  Path file_;
  // By the purpose and the tiles' name.
  std::map<std::string, double> seconds_;
};

}  // namespace lullwork::vulkan
