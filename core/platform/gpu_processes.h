// The probes of all vendors share this view of the processes on one GPU, in which Lullwork's own are still included.
#pragma once

#include "core/platform/pc_watcher.h"

namespace lullwork {

// The keys are the process ids that the driver reports.
using GpuProcesses = std::map<int64_t, GpuProcess>;

// Loads are measured over at least this long. Over a shorter window, one frame of the desktop would look like a game.
constexpr double load_window_seconds = 0.5;

}  // namespace lullwork
