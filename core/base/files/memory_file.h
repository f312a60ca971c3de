// A MemoryFile holds bytes in memory, where this process and its children can read them by a path. Windows may write
// them to disk when it runs short of memory.
#pragma once

#include <cstdint>

#include "core/base/files/files.h"

namespace lullwork {

class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes);
  ~MemoryFile();
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;

  const Path& path() const { return path_; }

 private:
  intptr_t handle_;
  Path path_;
};

}  // namespace lullwork
