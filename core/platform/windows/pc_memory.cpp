#include "core/platform/pc_memory.h"

#include "core/base/windows/win32.h"

namespace lullwork {

int64_t pc_memory_bytes() {
  MEMORYSTATUSEX memory{.dwLength = sizeof memory};
  return ::GlobalMemoryStatusEx(&memory) != FALSE ? static_cast<int64_t>(memory.ullTotalPhys) : 0;
}

}  // namespace lullwork
