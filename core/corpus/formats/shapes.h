// Finds the text or the conversation in a record's fields, by the same rules for every container.
#pragma once

#include "core/corpus/formats/keys.h"
#include "core/corpus/records.h"

namespace lullwork::formats {

// Letter case and stray spaces do not matter.
bool is_messages_key(std::string_view key, const FieldNames& names);
// Whether fields of these names are enough for a record.
bool keys_make_a_record(const std::vector<std::string>& keys, const FieldNames& names);
// Whether this is one turn of a conversation.
bool is_message(const Value& value);

// A table's columns under the names by which its rows are read: a lone column is text, whatever it is called.
// Throws NotData if they are ambiguous or make no record.
std::vector<std::string> usable_columns(std::vector<std::string> columns, const FieldNames& names);

// Takes what it uses out of the value, so that the text which is left there was ignored. Throws Unusable.
Record record_from(Value& value, const FieldNames& names);

// Ends a message about records that were not understood. Its example uses their keys, if any are given.
std::string shapes_advice(const std::vector<std::string>& keys);

}  // namespace lullwork::formats
