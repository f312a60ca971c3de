#include "core/base/files/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>

#include "core/base/error.h"
#include "core/base/posix/descriptor.h"

namespace lullwork {

MappedFile::MappedFile(const Path& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat facts{};
  if (!file.valid() || ::fstat(file.get(), &facts) != 0)
    fail("Cannot read {}: {}.", path.string(), std::strerror(errno));
  if (!S_ISREG(facts.st_mode)) fail("Cannot read {}: it is not a file.", path.string());
  if (facts.st_size == 0) return;
  void* const address = ::mmap(nullptr, facts.st_size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (address == MAP_FAILED) fail("Cannot read {}: {}.", path.string(), std::strerror(errno));
  address_ = address;
  size_ = facts.st_size;
}

void MappedFile::drop_pages() const {
  if (address_ != nullptr) ::madvise(address_, size_, MADV_DONTNEED);
}

MappedFile::~MappedFile() {
  if (address_ != nullptr) ::munmap(address_, size_);
}

}  // namespace lullwork
