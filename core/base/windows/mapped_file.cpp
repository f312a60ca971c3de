#include "core/base/files/mapped_file.h"

#include "core/base/windows/win32.h"

namespace lullwork {

MappedFile::MappedFile(const Path& path) {
  const Handle file = open_shared(path, GENERIC_READ);
  LARGE_INTEGER size{};
  if (!file.valid() || ::GetFileSizeEx(file.get(), &size) == FALSE) fail_to("read", path);
  if (size.QuadPart == 0) return;
  const Handle mapping(::CreateFileMappingW(file.get(), nullptr, PAGE_READONLY, 0, 0, nullptr));
  if (mapping.valid()) address_ = ::MapViewOfFile(mapping.get(), FILE_MAP_READ, 0, 0, 0);
  if (address_ == nullptr) fail_to("read", path);
  size_ = size.QuadPart;
}

// VirtualUnlock is documented to drop pages that are not locked from the working set.
void MappedFile::drop_pages() const {
  if (address_ != nullptr) ::VirtualUnlock(address_, size_);
}

MappedFile::~MappedFile() {
  if (address_ != nullptr) ::UnmapViewOfFile(address_);
}

}  // namespace lullwork
