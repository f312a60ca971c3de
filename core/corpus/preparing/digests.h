// Identifies a record by 64 bits of SHA-256, and stores millions of such digests in little memory.
#pragma once

#include <array>

#include "core/corpus/records.h"

namespace lullwork::preparing {

// Computes a digest that is the same however the text is cut into chunks.
class RecordDigest {
 public:
  void add(const Record& chunk);
  uint64_t value() const;
  // Returns the digest of the first 64 kB alone, once that much has been added.
  std::optional<uint64_t> prefix_digest() const { return prefix_digest_; }

 private:
  void add_bytes(std::string_view bytes);

  // This holds the hash of all earlier blocks, followed by the bytes that were added since.
  std::string block_;
  std::optional<uint64_t> prefix_digest_;
};

// Stores a set of digests in 10 to 15 bytes each. A digest must not be zero.
class DigestSet {
 public:
  bool contains(uint64_t digest) const;
  // Returns true if the digest is new.
  bool insert(uint64_t digest);

 private:
  struct Table {
    std::vector<uint64_t> slots;
    size_t used = 0;
  };

  // The set is split into many tables, so that growing one copies little.
  std::array<Table, 256> tables_;
};

}  // namespace lullwork::preparing
