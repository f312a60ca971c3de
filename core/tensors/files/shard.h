// A shard holds rows of token ids, with document boundaries and a loss mask.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lullwork {

struct Token {
  uint32_t id = 0;
  bool starts_document = false;
  // True if predicting this token counts towards the loss.
  bool scored = false;

  bool operator==(const Token&) const = default;
};

struct Shard {
  // A row is one token longer than the model's context. All but the last token are inputs, and all but the first are
  // targets.
  int64_t row_length = 0;
  std::vector<Token> tokens;

  int64_t rows() const { return std::ssize(tokens) / row_length; }
  std::span<const Token> row(int64_t index) const { return std::span(tokens).subspan(index * row_length, row_length); }
  bool operator==(const Shard&) const = default;
};

constexpr int64_t max_shard_bytes = 8'000'000;

// Returns how many rows fit in one shard when every id is below `vocabulary`.
int64_t max_shard_rows(int64_t row_length, int64_t vocabulary);

std::string encode_shard(const Shard& shard);
Shard decode_shard(std::string_view bytes);
bool begins_like_shard(std::string_view bytes);

}  // namespace lullwork
