// A mirror is an HTTPS prefix under which a project's blobs may also be fetched.
#pragma once

#include <string>
#include <vector>

namespace lullwork {

constexpr size_t max_mirrors = 8;
constexpr size_t max_mirror_bytes = 300;

// Checks a prefix of the form https://host[:port][/path], and drops a final slash.
std::string parse_mirror(std::string_view prefix);

// Reads a list of mirrors that are separated by blanks or commas.
std::vector<std::string> parse_mirrors(std::string_view list);
// Checks a bucket's address, which has the same form as a mirror and may be empty.
std::string parse_bucket(std::string_view url);

}  // namespace lullwork
