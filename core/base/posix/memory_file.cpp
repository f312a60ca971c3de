#include "core/base/files/memory_file.h"

#include <sys/mman.h>

#include <cerrno>
#include <cstring>

#include "core/base/error.h"
#include "core/base/posix/descriptor.h"

namespace lullwork {

MemoryFile::MemoryFile(std::string_view bytes) {
  Descriptor file(::memfd_create("lullwork", MFD_CLOEXEC));
  if (!file.valid()) fail("Cannot keep {} in memory: {}.", as_size(std::ssize(bytes)), std::strerror(errno));
  path_ = std::filesystem::canonical("/proc/self") / "fd" / std::to_string(file.get());
  write_file(path_, bytes);
  handle_ = file.release();
}

MemoryFile::~MemoryFile() { ::close(static_cast<int>(handle_)); }

}  // namespace lullwork
