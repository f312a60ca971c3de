// Flips bits in the files of a simulated PC, and plays the owner who puts a lost file back from a backup.
#pragma once

#include "tests/simulation/machine.h"

namespace lullwork {

class BitRot {
 public:
  explicit BitRot(World& world) : world_(world) {}

  // Flips one bit in a blob under the folder: a server's, or an input or result in a volunteer's cache.
  void strike(Machine& machine, const Path& folder);
  // Puts back the rotten files that the text names, as the owner would after reading /healthz.
  void restore_named(Machine& machine, const std::string& text) const;
  // The content that each rotten file had.
  const DiskImage& originals() const { return originals_; }

 private:
  World& world_;
  DiskImage originals_;
};

}  // namespace lullwork
