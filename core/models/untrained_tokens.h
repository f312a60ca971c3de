// Keeps conversations clear of the tokens that a model cannot write.
//
// Many base models list a chat's tokens without having been trained on them. Those tokens share one row of the head
// with the other spare tokens, so they all get the same logit, whatever the layers below the head go on to learn.
#pragma once

#include "core/tensors/files/stored_tensor.h"
#include "core/tokenizer/tokenizer.h"

namespace lullwork {

struct AdjustedTokenizer {
  Tokenizer tokenizer;
  // This tells the owner what has changed, and is empty if nothing has.
  std::string note;
};

// If the token that ends an answer is untrained, a trained end token takes its place in the chat template. Under a
// frozen head, the other untrained tokens that text can spell, such as <think>, are then written with ordinary tokens.
// No token changes its id.
AdjustedTokenizer without_untrained_tokens(const Tokenizer& tokenizer, const StoredTensor& head, bool head_is_frozen);

// Returns true if without_untrained_tokens() gave a token this spelling, which no text contains.
bool is_withdrawn_spelling(std::string_view spelling);

}  // namespace lullwork
