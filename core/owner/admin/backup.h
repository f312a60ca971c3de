// Copies a whole project into one file, also while it is served, and makes a project of that file again.
#pragma once

#include <functional>
#include <stop_token>

#include "core/base/files/files.h"

namespace lullwork {

struct BackupSummary {
  // The backup's.
  Path file;
  int64_t files = 0;
  int64_t bytes = 0;
};

struct RestoreSummary {
  BackupSummary backup;
  int64_t epoch = 0;
};

// Gets the share of the bytes that are done.
using BackupProgress = std::function<void(double done)>;

// The target is a new file, or a folder in which the backup gets a name with the date. It appears whole or not at all,
// and only this user can read it, since it holds the project's key.
BackupSummary back_up_project(const Path& folder, const Path& target, const BackupProgress& progress = {},
                              const std::stop_token& stop = {});

// The backup may be named by a folder that holds no other. The project's folder must be absent or empty.
RestoreSummary restore_project(const Path& backup, const Path& folder, const BackupProgress& progress = {},
                               const std::stop_token& stop = {});

}  // namespace lullwork
