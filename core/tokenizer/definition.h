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
  // If true, the spellings are plain characters, and a character without a token becomes tokens such as <0xE2>.
  // Otherwise they are in the alphabet of byte-level BPE.
  bool byte_fallback = false;
};

// SentencePiece writes a space as this character, U+2581.
constexpr std::string_view space_mark = "\xE2\x96\x81";

// Says how a tokenizer with byte fallback marks spaces.
struct SpaceMarking {
  // A mark is put before no text, before the first text, or before each text that follows an added token too.
  enum class Prefix : uint8_t { never, first, always };

  // True if the normalizer does it, which adds the prefix even before a space. Otherwise the Metaspace step does.
  bool in_normalizer = false;
  Prefix prefix = Prefix::never;
  // True if each mark begins a word.
  bool splits = false;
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
  SpaceMarking spaces = {};
};

}  // namespace lullwork
