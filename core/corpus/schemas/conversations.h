// Builds a conversation from the many ways in which data sets write its turns. Errors are thrown as UnusableRecord.
#pragma once

#include "core/corpus/formats/value.h"
#include "core/tokenizer/tokenizer.h"

namespace lullwork::formats {

bool is_blank(std::string_view text);

// True if there is a letter anywhere in the argument. Numbers and dates have none.
bool holds_text(std::string_view text);
bool holds_text(const Value& value);

// Reads true, false, 1 and 0 as JSON, Python and spreadsheets write them.
std::optional<bool> as_flag(const Value& value);

// Converts a string, a number or a list of text parts to UTF-8 with plain line feeds. Leaves the value null.
std::string take_text(Value& value);

// Returns "system", "user", "assistant" or "tool" for any name of these roles, and throws for any other.
std::string role_named(std::string_view name);

// Reads a list of objects with a role and a content. The fields that are not used stay in the list.
void append_messages(Value& list, Conversation& messages);

// Reads a list of pairs of a question and its answer, or a list of messages.
void append_history(Value& list, Conversation& messages);

// Removes an empty system message, and throws for a conversation that has nothing to train on. A prompt needs no
// answer.
void finish_conversation(Conversation& messages, bool is_prompt);

}  // namespace lullwork::formats
