// The probes of all vendors share this view of the processes on one GPU, in which Lullwork's own are still included.
#pragma once

#include "core/platform/pc_watcher.h"

namespace lullwork {

// The keys are the process ids that the driver reports.
using GpuUsers = std::map<int64_t, GpuUser>;

}  // namespace lullwork
