// These functions let a list's keeper read, change and sign its file.
#pragma once

#include <stop_token>

#include "core/base/log.h"
#include "core/protocol/project_list.h"

namespace lullwork {

struct ListEdits {
  // If this is empty, the name stays.
  std::string name;
  // Each added project is given by its link, and each removed one by its link or its name.
  std::vector<std::string> added;
  std::vector<std::string> removed;
  bool refreshes = false;
};

ProjectList read_project_list(const Path& file);

// Makes all of the edits, or none. A new list makes its file, and its key if that is absent. A project that is added
// must answer. One that does not answer a refresh stays on the list, marked as offline.
ProjectList edit_project_list(const Path& file, const Path& key_file, const ListEdits& edits, const Log& log,
                              const std::stop_token& stop);

}  // namespace lullwork
