// Bytes that this process and its children can read by a path, but that stay in memory. Windows may write them
// out when it runs short.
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
