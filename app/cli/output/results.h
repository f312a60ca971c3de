// These functions print a command's result on standard output, as JSON or for people.
#pragma once

#include <optional>
#include <string>

#include "app/cli/command_line.h"
#include "core/base/json.h"

namespace lullwork {

// Prints the document if the user gave --json, and otherwise the text. It adds a line break to either.
void print_result(const CommonArguments& arguments, const Json& document, const std::string& text);
// This form is for a table, whose lines end in line breaks already and may hold text that strangers wrote.
void print_table(const CommonArguments& arguments, const Json& document, const std::string& table);

Json or_null(std::optional<int64_t> number);
Json or_null(std::optional<double> number);

// Writes a Unix time as the local day and time of day.
std::string local_time_text(int64_t time);

}  // namespace lullwork
