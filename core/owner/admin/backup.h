// These functions copy a whole project into one file, even while it is served, and restore a project from that file.
#pragma once

#include <functional>
#include <stop_token>

#include "core/base/files/files.h"

namespace lullwork {

struct BackupSummary {
  // This is the backup's own file, and `files` counts those in it.
  Path file;
  int64_t files = 0;
  int64_t bytes = 0;
};

struct RestoreSummary {
  BackupSummary backup;
  int64_t epoch = 0;
};

// The callback receives the fraction of the bytes that have been copied.
using BackupProgress = std::function<void(double done)>;

// The target is a new file, or a folder in which the backup gets a name with the date. The backup appears whole or not
// at all. Only this user can read it, since it holds the project's key.
BackupSummary back_up_project(const Path& folder, const Path& target, const BackupProgress& progress = {},
                              const std::stop_token& stop = {});

// `backup` is the file, or a folder that holds exactly one backup. The project's folder must be absent or empty.
RestoreSummary restore_project(const Path& backup, const Path& folder, const BackupProgress& progress = {},
                               const std::stop_token& stop = {});

}  // namespace lullwork
