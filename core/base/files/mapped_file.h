// A file's bytes, which the system reads only as they are touched and may drop again.
#pragma once

#include "core/base/files/files.h"

namespace lullwork {

// Only for files that nobody shortens meanwhile.
class MappedFile {
 public:
  explicit MappedFile(const Path& path);
  ~MappedFile();
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;

  std::string_view bytes() const { return {static_cast<const char*>(address_), size_}; }
  // The bytes stay good, and are read again when they are next needed.
  void drop_pages() const;

 private:
  void* address_ = nullptr;
  size_t size_ = 0;
};

}  // namespace lullwork
