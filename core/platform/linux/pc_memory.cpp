#include "core/platform/pc_memory.h"

#include <unistd.h>

#include <algorithm>

namespace lullwork {

int64_t pc_memory_bytes() { return std::max<int64_t>(0, ::sysconf(_SC_PHYS_PAGES)) * ::sysconf(_SC_PAGESIZE); }

}  // namespace lullwork
