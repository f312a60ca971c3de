#include "core/corpus/preparing/packing.h"

#include <algorithm>
#include <map>

#include "core/base/error.h"
#include "core/base/random.h"

namespace lullwork::preparing {
namespace {

constexpr size_t max_open_rows = 1024;

}  // namespace

Packing pack(std::vector<TokenRange> conversations, int64_t row_length, uint64_t seed) {
  Random(seed).shuffle(conversations);
  // The key is the number of tokens for which a row still has room.
  std::multimap<int64_t, std::vector<TokenRange>> open_rows;
  Packing packing;
  // Closed rows are written in place over the conversations that have been packed, and never overtake the loop below.
  const auto close_fullest = [&] {
    const std::vector<TokenRange>& row = open_rows.begin()->second;
    std::ranges::copy(row, conversations.begin() + static_cast<int64_t>(packing.row_starts.back()));
    packing.row_starts.push_back(packing.row_starts.back() + row.size());
    open_rows.erase(open_rows.begin());
  };

  for (const TokenRange conversation : conversations) {
    if (conversation.count > row_length) {
      fail("A conversation of {} tokens was prepared for a longer context than {}.", conversation.count,
           row_length - 1);
    }
    auto best = open_rows.lower_bound(conversation.count);
    if (best == open_rows.end()) best = open_rows.emplace(row_length, std::vector<TokenRange>());
    auto row = open_rows.extract(best);
    row.key() -= conversation.count;
    row.mapped().push_back(conversation);
    open_rows.insert(std::move(row));
    if (open_rows.size() > max_open_rows) close_fullest();
  }
  while (!open_rows.empty()) close_fullest();
  packing.conversations = std::move(conversations);
  return packing;
}

}  // namespace lullwork::preparing
