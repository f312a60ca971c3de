// Builds a conversation from the ways in which data sets write its turns. Everything here throws Unusable.
#pragma once

#include "core/corpus/formats/value.h"
#include "core/tokenizer/tokenizer.h"

namespace lullwork::formats {

bool is_blank(std::string_view text);

// Whether it has a letter anywhere, which numbers and dates have not.
bool holds_text(std::string_view text);
bool holds_text(const Value& value);

// Reads true, false, 1 and 0 as JSON, Python and spreadsheets write them.
std::optional<bool> as_flag(const Value& value);

// Takes a string, a number, or a list of text parts, as UTF-8 with plain line feeds. Leaves the value null.
std::string take_text(Value& value);

// "system", "user" or "assistant", for any of their names.
std::string role_named(std::string_view name);

// From objects with a role and a content. What it does not use stays in the list.
void append_messages(Value& list, Conversation& messages);

// From pairs of a question and its answer.
void append_history(Value& list, Conversation& messages);

// Leaves out an empty system message, and refuses a conversation that teaches nothing.
void finish_conversation(Conversation& messages);

}  // namespace lullwork::formats
