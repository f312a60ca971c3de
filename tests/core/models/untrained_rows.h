// Makes models whose heads have untrained rows, and adjusts a tokenizer to them.
#pragma once

#include "core/architecture/model_weights.h"
#include "core/models/untrained_tokens.h"
#include "tests/core/tokenizer/small_tokenizer.h"

namespace lullwork {

constexpr int64_t row_width = 16;
constexpr const char* embedding = "model.embed_tokens.weight";

inline ModelShape shape_with(int64_t rows, bool tied = true) {
  return {.vocabulary = rows,
          .context = 16,
          .layers = 1,
          .width = row_width,
          .heads = 2,
          .feed_forward = 32,
          .tied_head = tied};
}

// From `first_shared` on, the rows are one row, each stretched by `stretch` more than the one before.
inline AdjustedTokenizer adjusted(const Tokenizer& tokenizer, int64_t first_shared, float stretch = 1,
                                  bool frozen = true) {
  Tensor head = random_weights(shape_with(268), 0.1, 1).at(embedding);
  for (int64_t i = (first_shared + 1) * row_width; i < std::ssize(head.values); ++i)
    head.values[i] = stretch * head.values[i - row_width];
  const std::string bytes = encode_values(head.values, NumberType::bf16);
  return without_untrained_tokens(tokenizer, {NumberType::bf16, head.shape, bytes}, frozen);
}

inline Ids scored_for(const Tokenizer& tokenizer, const std::string& answer) {
  return ids_of(tokenizer.conversation({{"user", "Hi"}, {"assistant", answer}}), true);
}

}  // namespace lullwork
