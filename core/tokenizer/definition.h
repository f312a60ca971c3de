// Holds the contents of tokenizer.json as plain values.
#pragma once

#include <cstdint>

#include "core/tokenizer/pre_tokenizer.h"

namespace lullwork {

struct Merge {
  uint32_t left = 0;
  uint32_t right = 0;
  uint32_t joined = 0;
};

struct BpeModel {
  // These are indexed by id, and leave out the added tokens. An unused id has an empty spelling.
  std::vector<std::string> spellings;
  // The merges are in order of priority, highest first.
  std::vector<Merge> merges;
  // If true, a word that is in the vocabulary becomes that one token, whatever the merges would make of it.
  bool ignore_merges = false;
  // This token stands for a byte that has no token. Without it, such a byte is dropped.
  std::optional<uint32_t> unknown;
  bool fuse_unknown = false;
};

struct AddedToken {
  std::string text;
  uint32_t id = 0;
  bool special = false;
  // True if the token is searched for in the normalized text, and false if in the raw text.
  bool normalized = false;
  bool single_word = false;
  bool strips_left = false;
  bool strips_right = false;
};

struct TokenizerDefinition {
  BpeModel model;
  std::vector<AddedToken> added;
  // True if text is converted to Unicode normalization form C.
  bool uses_nfc = false;
  std::vector<SplitStep> split_steps;
  // The post-processor puts this token before every text.
  std::string start_token;
};

}  // namespace lullwork
