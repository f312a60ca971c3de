// Builds a conversation from the ways in which data sets write its turns. Everything here throws Unusable.
#pragma once

#include "core/corpus/formats/value.h"
#include "core/tokenizer/tokenizer.h"

namespace lullwork::formats {

bool is_blank(std::string_view text);

// Takes a string, a number, or a list of text parts, as UTF-8 with plain line feeds.
std::string take_text(Value& value);

// From objects with a role and a content.
void append_messages(Value& list, Conversation& messages);

// From pairs of a question and its answer.
void append_history(Value& list, Conversation& messages);

// Leaves out an empty system message, and refuses a conversation that teaches nothing.
void finish_conversation(Conversation& messages);

}  // namespace lullwork::formats
