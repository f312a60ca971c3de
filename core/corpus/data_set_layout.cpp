#include "core/corpus/data_set_layout.h"

#include <algorithm>
#include <array>
#include <fstream>

#include "core/base/text/text.h"
#include "core/corpus/schemas/keys.h"

namespace lullwork {
namespace {

using formats::is_among;

constexpr size_t card_bytes = 1 << 16;

bool is_named_as_records(const Path& path) {
  return is_among(decompressed_extension(path), {".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".parquet"});
}

bool is_documentation(const Path& path) {
  const std::string name = lower_case(path.filename().string());
  if (is_among(name, {"dataset_info.json", "dataset_infos.json", "dataset_dict.json"})) return true;
  return !is_named_as_records(path) &&
         is_among(name.substr(0, name.find_first_of(".-_")),
                  {"readme", "license", "licence", "copying", "notice", "citation", "changelog"});
}

// Returns the split that the name mentions first.
DataSplit split_named_by(std::string_view name, std::string_view separators) {
  while (!name.empty()) {
    const std::string_view word = name.substr(0, name.find_first_of(separators));
    if (formats::is_train_split(word)) return DataSplit::train;
    if (formats::is_test_split(word)) return DataSplit::test;
    name.remove_prefix(std::min(name.size(), word.size() + 1));
  }
  return DataSplit::none;
}

// `path` is relative to the data set's folder.
DataSplit split_of(const Path& path) {
  const bool records = is_named_as_records(path);
  if (!records && !is_among(decompressed_extension(path), {".txt", ".raw", ".tokens"})) return DataSplit::none;
  for (const Path& folder : path.parent_path()) {
    const DataSplit split = split_named_by(lower_case(folder.string()), "");
    if (split != DataSplit::none) return split;
  }
  // A story may be called "the-last-train.txt", so in a text file's name only dots and numbers delimit a split's name.
  const std::string name = lower_case(path.filename().string());
  if (records) return split_named_by(name, "-._ 0123456789");
  std::string_view stem = std::string_view(name).substr(0, name.find_first_of("0123456789"));
  if (stem.size() < name.size()) stem = trimmed(stem, "-_ ");
  return split_named_by(stem, ".");
}

}  // namespace

std::string decompressed_extension(const Path& path) {
  const std::string extension = lower_case(path.extension().string());
  return is_among(extension, {".gz", ".gzip", ".zst", ".zstd"}) ? decompressed_extension(path.stem()) : extension;
}

bool has_data_set_card(const Path& folder) {
  std::error_code unreadable;
  if (!std::filesystem::is_regular_file(folder / "README.md", unreadable)) return false;
  std::ifstream file(folder / "README.md", std::ios::binary);
  std::string card(card_bytes, '\0');
  card.resize(file.read(card.data(), std::ssize(card)).gcount());
  if (!trimmed(card, "\xEF\xBB\xBF").starts_with("---")) return false;
  const std::string_view metadata = std::string_view(card).substr(0, card.find("\n---"));
  const auto has_key = [&](const char* key) { return metadata.find(formatted("\n{}:", key)) != std::string::npos; };
  return std::ranges::any_of(
      std::array{"license", "configs", "dataset_info", "task_categories", "size_categories", "pretty_name"}, has_key);
}

void apply_data_set_layout(const Path& folder, std::vector<SourceFile>& files) {
  bool has_train = false;
  bool has_test = false;
  bool has_records = false;
  bool has_other_files = false;
  for (SourceFile& file : files) {
    if (is_documentation(file.path)) continue;
    file.split = split_of(file.path.lexically_relative(folder));
    has_train = has_train || file.split == DataSplit::train;
    has_test = has_test || file.split == DataSplit::test;
    (is_named_as_records(file.path) ? has_records : has_other_files) = true;
  }
  const bool has_card = has_data_set_card(folder);
  const bool has_splits = has_train && has_test;
  // In a folder of notes or of source code, a README is a text like any other.
  const bool is_data_set = has_card || has_splits || (has_records && !has_other_files);
  for (SourceFile& file : files) {
    if (is_data_set && is_documentation(file.path)) {
      file.skip_reason = "a data set's card or licence";
    } else if (has_card && has_train && file.split == DataSplit::none) {
      file.skip_reason = "in none of the data set's splits";
    } else if (has_card && has_records && decompressed_extension(file.path) == ".py") {
      file.skip_reason = "a data set's script";
    }
    if (!has_splits) file.split = DataSplit::none;
  }
}

}  // namespace lullwork
