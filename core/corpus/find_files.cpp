#include <map>
#include <set>

#include "core/base/error.h"
#include "core/base/random.h"
#include "core/corpus/records.h"

namespace lullwork {
namespace fs = std::filesystem;
namespace {

// By real path, so that a file reached in two ways counts once.
using FileSet = std::map<Path, SourceFile>;

void add_folder(const Path& folder, FileSet& files, std::set<Path>& visited) {
  if (!visited.insert(fs::canonical(folder)).second) return;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const std::string name = lower_case(entry.path().filename().string());
    // The last two are hidden on Windows.
    if (name.starts_with('.') || name == "desktop.ini" || name == "thumbs.db") continue;
    std::error_code broken_link;
    // An earlier project is no data, and holds a secret.
    if (entry.is_directory(broken_link) && !fs::exists(entry.path() / "project.key", broken_link))
      add_folder(entry.path(), files, visited);
    if (entry.is_regular_file(broken_link)) files.try_emplace(fs::canonical(entry.path()), entry.path());
  }
  if (error) fail("Cannot read the folder {}: {}.", folder.string(), error.message());
}

}  // namespace

std::vector<SourceFile> find_files(const std::vector<Path>& paths) {
  FileSet files;
  std::set<Path> visited;
  for (const Path& path : paths) {
    if (!fs::exists(path)) fail("There is no file or folder {}.", path.string());
    if (fs::is_directory(path)) {
      add_folder(path, files, visited);
    } else if (fs::is_regular_file(path)) {
      files[fs::canonical(path)] = {path, true};
    } else {
      fail("{} is not an ordinary file or folder. Save its text to a file first.", path.string());
    }
  }
  if (files.empty()) fail("There are no files in {}.", paths.at(0).string());
  std::vector<SourceFile> found;
  for (const auto& [real_path, file] : files) found.push_back(file);
  Random(0).shuffle(found);
  return found;
}

}  // namespace lullwork
