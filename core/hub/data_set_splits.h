// Finds which of a hub data set's files belong to which split, by the rules of the datasets library.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace lullwork {

// Matches a path in a repository. "*" and "?" stay within a name, "**" crosses folders, and "[a-z]" is one character.
bool matches_glob(std::string_view pattern, std::string_view path);

struct DataSetSplits {
  // This is empty if the data set's card names no configuration.
  std::string configuration;
  std::map<std::string, std::vector<std::string>> files;
};

// `configurations` is the card's list "configs" as JSON, or empty. An empty `wanted` takes the default configuration.
// Throws an Error that lists the configurations if there is none of that name, or no default.
DataSetSplits data_set_splits(const std::vector<std::string>& files, const std::string& configurations,
                              const std::string& wanted);

// True if the name is that of a file of records or text, and is neither hidden nor a part of the card.
bool is_data_file(std::string_view path);

}  // namespace lullwork
