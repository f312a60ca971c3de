// Reads tools, tool calls and their results from the ways in which data sets write them. Errors are thrown as
// UnusableRecord, and each function empties the values that it has used.
#pragma once

#include "core/corpus/formats/value.h"
#include "core/tokenizer/chat/conversation.h"

namespace lullwork::formats {

// Takes one call or a list of them, which may also be written as JSON in a string.
void append_tool_calls(Value& calls, std::vector<ToolCall>& to);

// Returns the tools as a JSON list in OpenAI's form, or an empty string if there are none.
std::string take_tools(Value& tools);

// Returns an object as JSON, or an empty string if it has no members. `what` names it in an error.
std::string take_json_object(Value& object, std::string_view what);

// A tool's result may be any JSON.
std::string take_json(Value& value);

}  // namespace lullwork::formats
