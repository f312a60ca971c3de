// What tokenizer.json says about turning text into ids, as plain values.
#pragma once

#include <cstdint>

#include "core/tokenizer/word_splitter.h"

namespace lullwork {

struct Merge {
  uint32_t left = 0;
  uint32_t right = 0;
  uint32_t joined = 0;
};

struct BpeModel {
  // By id, without the added tokens. An id that nothing has is spelt "".
  std::vector<std::string> spellings;
  // Best first.
  std::vector<Merge> merges;
  // A word that is a token is taken whole, whatever the merges would make of it.
  bool whole_words_first = false;
  // Stands for a byte that has no token. Without it such a byte is dropped.
  std::optional<uint32_t> unknown;
  bool fuse_unknown = false;
};

struct AddedToken {
  std::string text;
  uint32_t id = 0;
  bool special = false;
  // Whether it is looked for after normalising, rather than before.
  bool normalised = false;
  bool single_word = false;
  bool strips_left = false;
  bool strips_right = false;
};

struct TokenizerDefinition {
  BpeModel model;
  std::vector<AddedToken> added;
  // Whether text is put in normal form C.
  bool composes = false;
  std::vector<SplitStep> splitting;
  // What the post-processor puts before every text.
  std::string start_token;
};

}  // namespace lullwork
