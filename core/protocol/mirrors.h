// The HTTPS prefixes under which a project's blobs may be fetched too.
#pragma once

#include <string>
#include <vector>

namespace lullwork {

constexpr size_t max_mirrors = 8;
constexpr size_t max_mirror_bytes = 300;

// Checks one of the form https://host[:port][/path], and drops a final slash.
std::string parse_mirror(std::string_view prefix);

// From a list with blanks or commas between.
std::vector<std::string> parse_mirrors(std::string_view list);
// A bucket's address has the same form, and may be empty.
std::string parse_bucket(std::string_view url);

}  // namespace lullwork
