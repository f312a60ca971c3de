// Finds the text or the conversation in a record's fields. The rules are the same for every file format.
#pragma once

#include "core/corpus/records.h"
#include "core/corpus/schemas/keys.h"

namespace lullwork::formats {

// Letter case and stray spaces do not matter.
bool is_messages_key(std::string_view key, const FieldNames& names);
// True if fields with these names are enough for a record.
bool keys_make_a_record(const std::vector<std::string>& keys, const FieldNames& names);
// True if the value is one turn of a conversation.
bool is_message(const Value& value);

// Returns the names under which a table's columns are read. A lone column is text, whatever it is called. Throws
// UnusableFile if the columns are ambiguous or do not make a record.
std::vector<std::string> usable_columns(std::vector<std::string> columns, const FieldNames& names);

// Moves the fields that it uses out of the value, so any text that remains there was ignored. Throws UnusableRecord.
Record record_from(Value& value, const FieldNames& names);

// Returns advice to append to a message about records that were not understood. Its example uses `keys`, if there are
// any.
std::string schema_advice(const std::vector<std::string>& keys);

}  // namespace lullwork::formats
