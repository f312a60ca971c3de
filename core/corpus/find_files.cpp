// Finds the data files below the paths that an owner gives.
#include <map>
#include <set>

#include "core/base/error.h"
#include "core/base/random.h"
#include "core/corpus/data_set_layout.h"

namespace lullwork {
namespace fs = std::filesystem;
namespace {

class FileFinder {
 public:
  // The folder is taken as one data set, and so is each folder below it that has a card of its own.
  void add_data_set(const Path& folder) {
    std::vector<SourceFile> found;
    list(folder, found);
    apply_data_set_layout(folder, found);
    for (SourceFile& file : found) {
      file.source = source;
      files.try_emplace(fs::canonical(file.path), file);
    }
  }

  // The key is the canonical path, so that a file that is reached in two ways counts once.
  std::map<Path, SourceFile> files;
  size_t source = 0;

 private:
  void list(const Path& folder, std::vector<SourceFile>& found) {
    if (!visited_.insert(fs::canonical(folder)).second) return;
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
      const std::string name = lower_case(entry.path().filename().string());
      // Hidden files are skipped. Windows hides desktop.ini and thumbs.db.
      if (name.starts_with('.') || name == "desktop.ini" || name == "thumbs.db") continue;
      std::error_code broken_link;
      if (entry.is_regular_file(broken_link)) found.push_back({entry.path()});
      // A project's folder is skipped, because it is not data and holds a secret key.
      if (!entry.is_directory(broken_link) || fs::exists(entry.path() / "project.key", broken_link)) continue;
      has_data_set_card(entry.path()) ? add_data_set(entry.path()) : list(entry.path(), found);
    }
    if (error) fail("Cannot read the folder {}: {}.", folder.string(), error.message());
  }

  std::set<Path> visited_;
};

}  // namespace

std::vector<SourceFile> find_files(const std::vector<Path>& paths, const ReadOptions& options) {
  FileFinder finder;
  for (const Path& path : paths) {
    if (!fs::exists(path)) fail("There is no file or folder {}.", path.string());
    if (fs::is_directory(path)) {
      finder.add_data_set(path);
    } else if (fs::is_regular_file(path)) {
      finder.files[fs::canonical(path)] = {.path = path, .named_by_owner = true, .source = finder.source};
    } else {
      fail("{} is not an ordinary file or folder. Save its text to a file first.", path.string());
    }
    ++finder.source;
  }
  if (finder.files.empty()) fail("There are no files in {}.", paths.at(0).string());
  std::vector<SourceFile> found;
  found.reserve(finder.files.size());
  for (auto& [real_path, file] : finder.files) found.emplace_back(std::move(file)).options = options;
  Random(0).shuffle(found);
  return found;
}

}  // namespace lullwork
