// A MappedFile maps a file into memory. The system reads pages only as they are touched, and may drop them again.
#pragma once

#include "core/base/files/files.h"

namespace lullwork {

// Nobody may shorten the file while it is mapped.
class MappedFile {
 public:
  explicit MappedFile(const Path& path);
  ~MappedFile();
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;

  std::string_view bytes() const { return {static_cast<const char*>(address_), size_}; }
  // Frees the pages that have been read. The view stays valid, and the system reads them again when they are needed.
  void drop_pages() const;

 private:
  void* address_ = nullptr;
  size_t size_ = 0;
};

}  // namespace lullwork
