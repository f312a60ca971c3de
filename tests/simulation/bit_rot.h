// BitRot flips bits in the files of a simulated PC. It also plays the owner, who restores a lost file from a backup.
#pragma once

#include "tests/simulation/machine.h"

namespace lullwork {

class BitRot {
 public:
  explicit BitRot(World& world) : world_(world) {}

  // Flips one bit in a blob under the folder. That is a server's blob, or an input or result in a volunteer's cache.
  void flip_bit(Machine& machine, const Path& folder);
  // Restores the damaged files that the text names, as the owner would after reading /healthz.
  void restore_named(Machine& machine, const std::string& text) const;
  // Returns the content that each damaged file had before.
  const DiskImage& originals() const { return originals_; }

 private:
  World& world_;
  DiskImage originals_;
};

}  // namespace lullwork
