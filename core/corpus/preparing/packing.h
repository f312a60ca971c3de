// Packs whole conversations into rows, with little room left over.
#pragma once

#include "core/corpus/preparing/token_store.h"

namespace lullwork::preparing {

struct Packing {
  // The conversations are listed row after row.
  std::vector<TokenRange> conversations;
  // This holds the index at which each row begins, followed by the index at which the last row ends.
  std::vector<size_t> row_starts = {0};

  int64_t rows() const { return std::ssize(row_starts) - 1; }
  std::span<const TokenRange> row(int64_t index) const {
    return std::span(conversations).subspan(row_starts[index], row_starts[index + 1] - row_starts[index]);
  }
};

// Shuffles the conversations, and puts each into the fullest open row that has room for it (best fit).
Packing pack(std::vector<TokenRange> conversations, int64_t row_length, uint64_t seed);

}  // namespace lullwork::preparing
