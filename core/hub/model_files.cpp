#include "core/hub/model_files.h"

#include <sstream>

#include "core/base/error.h"

namespace lullwork {
namespace fs = std::filesystem;
namespace {

// Returns the value of a top-level key in a model card's YAML front matter, or the first item if the value is a list.
std::string front_matter_value(const std::string& card, const std::string& key) {
  std::istringstream lines(card);
  std::string line;
  if (!std::getline(lines, line) || trimmed(line) != "---") return {};
  while (std::getline(lines, line) && trimmed(line) != "---") {
    if (!line.starts_with(key + ":")) continue;
    std::string value(trimmed(line.substr(key.size() + 1)));
    if (value.empty() && std::getline(lines, line) && trimmed(line).starts_with("- ")) value = trimmed(line).substr(2);
    return printable(trimmed(value.substr(0, value.find(" #")), " \"'[]"));
  }
  return {};
}

}  // namespace

ModelFiles files_in(const Path& folder) {
  ModelFiles files{.fetch = [folder](const std::string& name) { return folder / name; }};
  std::error_code error;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, error);
  for (; !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
    // A folder that was named by mistake may hold a whole disk.
    if (entry.depth() > 0) entry.disable_recursion_pending();
    std::error_code broken_link;
    if (entry->is_regular_file(broken_link))
      files.names.insert(entry->path().lexically_relative(folder).generic_string());
  }
  if (error) fail("Cannot read {}: {}.", folder.string(), error.message());
  return files;
}

std::string licence_of(const ModelFiles& files) {
  if (!files.names.contains("README.md")) return {};
  const Path path = files.fetch("README.md");
  std::string card = size_or_zero(path) <= max_model_text_bytes ? read_file(path) : "";
  if (card.starts_with("\xEF\xBB\xBF")) card.erase(0, 3);
  const std::string own_name = front_matter_value(card, "license_name");
  std::string licence = front_matter_value(card, "license");
  if (licence == "other" && !own_name.empty()) licence = own_name;
  return licence.size() <= max_licence_bytes ? licence : "";
}

void refuse_lfs_pointer(std::string_view start, std::string_view name) {
  if (!start.starts_with("version https://git-lfs")) return;
  fail("{} is only a Git LFS pointer to the real file. Run `git lfs pull` in its folder.", name);
}

void refuse_gguf() {
  fail("It is in the GGUF format, which Lullwork writes but does not read. Use the model that it was made from.");
}

}  // namespace lullwork
