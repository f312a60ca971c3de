// Finds the text or the conversation in a record's fields, by the same rules for every container.
#pragma once

#include "core/corpus/formats/value.h"
#include "core/corpus/records.h"

namespace lullwork::formats {

// Whether the field can play a part in a record. Letter case and stray spaces do not matter.
bool is_known_key(std::string_view key);
bool is_messages_key(std::string_view key);
// Whether fields of these names are enough for a record.
bool keys_make_a_record(const std::vector<std::string>& keys);
// Whether this is one turn of a conversation.
bool is_message(const Value& value);

// A table's columns under the names by which its rows are read: a lone column is text, whatever it is called.
// Throws NotData if they are ambiguous or make no record.
std::vector<std::string> usable_columns(std::vector<std::string> columns);

// Takes the strings out of the value. Throws Unusable.
Record record_from(Value& value);

// Ends a message about records that were not understood.
constexpr std::string_view shapes_advice =
    R"(A record needs "text", or "messages", or "prompt" and "completion", or "instruction" and "output".)";

}  // namespace lullwork::formats
