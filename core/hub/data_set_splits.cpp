#include "core/hub/data_set_splits.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/json.h"

namespace lullwork {
namespace {

using FilesBySplit = std::map<std::string, std::vector<std::string>>;

constexpr size_t max_glob_bytes = 1024;
constexpr std::string_view keyword_separators = "-._ 0123456789";

bool matches_class(std::string_view members, char letter) {
  const bool is_negated = members.starts_with('!');
  bool found = false;
  for (size_t i = is_negated ? 1 : 0; i < members.size(); ++i) {
    const bool is_range = i + 2 < members.size() && members[i + 1] == '-';
    found = found || (letter >= members[i] && letter <= members[is_range ? i + 2 : i]);
    if (is_range) i += 2;
  }
  return found != is_negated;
}

// Takes the lengths of the path that the pattern so far can match, and returns those after one more piece of it.
std::vector<bool> advanced(const std::vector<bool>& before, std::string_view piece, std::string_view path) {
  const bool repeats = piece.starts_with('*');
  std::vector<bool> after(before.size());
  bool any_before = false;
  for (size_t i = 0; i < after.size(); ++i) {
    const bool is_slash = i > 0 && path[i - 1] == '/';
    if (repeats) {
      const bool continues =
          piece == "**/" ? any_before && is_slash : i > 0 && after[i - 1] && (piece == "**" || !is_slash);
      after[i] = before[i] || continues;
    } else if (i > 0 && before[i - 1]) {
      after[i] = piece.size() > 1 ? !is_slash && matches_class(piece.substr(1, piece.size() - 2), path[i - 1])
                                  : piece[0] == path[i - 1] || (piece == "?" && !is_slash);
    }
    any_before = any_before || before[i];
  }
  return after;
}

// A folder's name may be or end with the keyword, while a file's name must go on after it.
bool names_keyword(std::string_view name, std::string_view keyword, bool is_folder) {
  for (size_t start = name.find(keyword); start != std::string_view::npos; start = name.find(keyword, start + 1)) {
    const size_t end = start + keyword.size();
    const auto separates = [&](size_t i) { return keyword_separators.find(name[i]) != std::string_view::npos; };
    if ((start == 0 || separates(start - 1)) && (end == name.size() ? is_folder : separates(end))) return true;
  }
  return false;
}

FilesBySplit splits_by_keyword(const std::vector<std::string>& files, bool in_folders) {
  static const std::multimap<std::string, std::string_view> keywords = {
      {"train", "train"},      {"train", "training"}, {"validation", "validation"},
      {"validation", "valid"}, {"validation", "dev"}, {"validation", "val"},
      {"test", "test"},        {"test", "testing"},   {"test", "eval"},
      {"test", "evaluation"}};
  FilesBySplit splits;
  for (const std::string& file : files) {
    for (size_t start = 0, end = 0; end < file.size(); start = end + 1) {
      end = std::min(file.find('/', start), file.size());
      if ((end < file.size()) != in_folders) continue;
      for (const auto& [split, keyword] : keywords) {
        if (!names_keyword(std::string_view(file).substr(start, end - start), keyword, in_folders)) continue;
        if (splits[split].empty() || splits[split].back() != file) splits[split].push_back(file);
      }
    }
  }
  return splits;
}

// `folder` is empty, or ends with a slash. The names are judged without it.
FilesBySplit inferred_splits(const std::vector<std::string>& all, const std::string& folder) {
  std::vector<std::string> files;
  for (const std::string& file : all) {
    if (file.starts_with(folder)) files.push_back(file.substr(folder.size()));
  }
  FilesBySplit splits;
  for (const std::string& file : files) {
    if (matches_glob("data/*-[0-9][0-9][0-9][0-9][0-9]-of-[0-9][0-9][0-9][0-9][0-9]*.*", file))
      splits[file.substr(5, file.rfind("-of-") - 11)].push_back(file);
  }
  if (splits.empty()) splits = splits_by_keyword(files, true);
  if (splits.empty()) splits = splits_by_keyword(files, false);
  if (splits.empty() && !files.empty()) splits["train"] = files;
  for (auto& [split, members] : splits) {
    for (std::string& file : members) file.insert(0, folder);
  }
  return splits;
}

void add_matches(const std::vector<std::string>& files, const Json& patterns, const std::string& folder,
                 std::vector<std::string>& to) {
  // A lone string iterates as a list of one.
  for (const Json& item : patterns) {
    const std::string text = as_text(item, "data_files", max_glob_bytes);
    const std::string pattern = folder + text.substr(text.starts_with("./") ? 2 : 0);
    std::ranges::copy_if(files, std::back_inserter(to),
                         [&](const std::string& file) { return matches_glob(pattern, file); });
  }
}

FilesBySplit configured_splits(const std::vector<std::string>& files, const Json& configuration) {
  std::string folder = has_field(configuration, "data_dir")
                           ? std::string(trimmed(text_field(configuration, "data_dir", max_glob_bytes), "./"))
                           : "";
  if (!folder.empty()) folder += '/';
  if (!has_field(configuration, "data_files")) return inferred_splits(files, folder);
  FilesBySplit splits;
  for (const Json& entry : configuration.at("data_files")) {
    const bool names_split = entry.is_object();
    add_matches(files, names_split ? entry.value("path", Json()) : entry, folder,
                splits[names_split ? text_field(entry, "split") : "train"]);
  }
  return splits;
}

}  // namespace

bool matches_glob(std::string_view pattern, std::string_view path) {
  std::vector<bool> reached(path.size() + 1);
  reached[0] = true;
  while (!pattern.empty() && std::ranges::count(reached, true) > 0) {
    size_t size = pattern.starts_with("**") ? 2 : 1;
    if (pattern.starts_with("**/")) size = 3;
    if (const size_t close = pattern.find(']', 2); pattern[0] == '[' && close != std::string_view::npos)
      size = close + 1;
    reached = advanced(reached, pattern.substr(0, size), path);
    pattern.remove_prefix(size);
  }
  return reached.back();
}

bool is_data_file(std::string_view path) {
  std::string name = "/" + lower_case(path);
  if (name.find("/.") != std::string::npos || name.find("/__") != std::string::npos ||
      name.find("//") != std::string::npos || name.find_first_of("\\:") != std::string::npos || printable(name) != name)
    return false;
  name.erase(0, name.rfind('/'));
  if (name == "/config.json" || name == "/dataset_info.json" || name == "/dataset_infos.json" ||
      name == "/dataset_dict.json")
    return false;
  if (name.ends_with(".gz") || name.ends_with(".zst")) name.erase(name.rfind('.'));
  return std::ranges::any_of(std::array{".parquet", ".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".txt"},
                             [&](const char* ending) { return name.ends_with(ending); });
}

DataSetSplits data_set_splits(const std::vector<std::string>& files, const std::string& configurations,
                              const std::string& wanted) {
  const Json list = configurations.empty() ? Json::array() : Json::parse(configurations);
  if (list.empty() && (wanted.empty() || wanted == "default")) return {"", inferred_splits(files, "")};
  std::vector<std::string> names;
  for (const Json& configuration : list) {
    const std::string& name = names.emplace_back(printable(text_field(configuration, "config_name")));
    const bool is_default = list.size() == 1 || name == "default" || configuration.value("default", Json()) == true;
    if (wanted.empty() ? is_default : name == wanted) return {name, configured_splits(files, configuration)};
  }
  constexpr size_t max_listed = 30;
  if (names.size() > max_listed) {
    names[max_listed] = formatted("and {} more", names.size() - max_listed);
    names.resize(max_listed + 1);
  }
  fail("It has no {}. Choose one with ?config=NAME: {}.",
       wanted.empty() ? "default configuration" : "configuration " + printable(wanted),
       names.empty() ? "default" : joined(names, ", "));
}

}  // namespace lullwork
