// Names a record by 64 bits of SHA-256, and remembers millions of such names in little memory.
#pragma once

#include <array>

#include "core/corpus/records.h"

namespace lullwork::preparing {

// The same for a text however it is cut into pieces.
class RecordDigest {
 public:
  void add(const Record& piece);
  uint64_t value() const;
  // Of the first 64 kB alone, once there are so many.
  std::optional<uint64_t> opening() const { return opening_; }

 private:
  void add_bytes(std::string_view bytes);

  // The hash of all earlier blocks, then the bytes since.
  std::string block_;
  std::optional<uint64_t> opening_;
};

// Takes 10 to 15 bytes a digest.
class DigestSet {
 public:
  bool contains(uint64_t digest) const;
  // Returns whether it is new.
  bool insert(uint64_t digest);

 private:
  struct Table {
    std::vector<uint64_t> slots;
    size_t used = 0;
  };

  // Many tables, so that growing copies only a little at a time.
  std::array<Table, 256> tables_;
};

}  // namespace lullwork::preparing
