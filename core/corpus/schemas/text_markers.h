// Reads the special tokens that a tokenizer or a chat template has left in a text. Parsing errors are thrown as
// UnusableRecord.
#pragma once

#include "core/tokenizer/tokenizer.h"

namespace lullwork::formats {

struct EndMarker {
  size_t start = std::string_view::npos;
  size_t size = 0;

  bool found() const { return size > 0; }
};

// Finds the first marker that ends a document, such as <|endoftext|>. A marker in quotes is only a mention, and is
// skipped.
EndMarker find_end_marker(std::string_view text);

// Removes a marker that opens a document, such as <|startoftext|>.
std::string_view without_start_marker(std::string_view text);

// Removes any markers that end a turn or a document from the end of the text.
std::string_view without_end_markers(std::string_view text);

// True if the text begins with a turn in the markup of ChatML, Llama 3 or Gemma.
bool opens_with_turn(std::string_view text);

// Returns the size in bytes of the first conversation in such a text.
size_t measure_conversation(std::string_view text);

// Parses one such conversation, and leaves out a final header that only awaits an answer.
Conversation parse_turns(std::string_view text);

// Parses a dialogue as the HH-RLHF data set writes it, where a blank line and "Human:" or "Assistant:" begin each turn.
// Returns no turns for any other text.
Conversation parse_dialogue(std::string_view text);

}  // namespace lullwork::formats
