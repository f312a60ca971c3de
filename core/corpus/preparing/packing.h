// Packs whole conversations into rows, with little room left over.
#pragma once

#include "core/corpus/preparing/token_store.h"

namespace lullwork::preparing {

struct Packing {
  // Row after row.
  std::vector<Extent> conversations;
  // Where each row begins among them, and then where the last one ends.
  std::vector<size_t> row_starts = {0};

  int64_t rows() const { return std::ssize(row_starts) - 1; }
  std::span<const Extent> row(int64_t index) const {
    return std::span(conversations).subspan(row_starts[index], row_starts[index + 1] - row_starts[index]);
  }
};

// Shuffles them, and puts each into the fullest of the recent rows that has room for it.
Packing pack(std::vector<Extent> conversations, int64_t row_length, uint64_t seed);

}  // namespace lullwork::preparing
