// Reads the marks that a model's tokenizer or chat template has left in a text. Functions that parse throw Unusable.
#pragma once

#include "core/tokenizer/tokenizer.h"

namespace lullwork::formats {

struct EndMarker {
  size_t start = std::string_view::npos;
  size_t size = 0;

  bool found() const { return size > 0; }
};

// The first mark that ends a document, such as <|endoftext|>. One in quotes is only being talked about.
EndMarker find_end_marker(std::string_view text);

// Without the marks that open a document, such as <|startoftext|>.
std::string_view without_start_marker(std::string_view text);

// Without the marks that end a turn or a document, if the text ends in any.
std::string_view without_end_markers(std::string_view text);

// Whether the text begins with a turn in the markup of ChatML, Llama 3 or Gemma.
bool opens_with_turn(std::string_view text);

// The bytes of the conversation that opens such a text.
size_t measure_conversation(std::string_view text);

// The turns of one such conversation, without a last header that only awaits an answer.
Conversation parse_turns(std::string_view text);

}  // namespace lullwork::formats
