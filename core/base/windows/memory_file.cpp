// Windows keeps a file that is marked as temporary in its cache, for as long as there is memory for that.
#include "core/base/files/memory_file.h"

#include "core/base/windows/win32.h"

namespace lullwork {
namespace {
namespace fs = std::filesystem;

// A stream cannot open a file that is marked for deletion on close. So this function deletes the files that killed
// processes left, and a running process protects its own by holding them open.
Path swept_folder() {
  Path folder = fs::temp_directory_path() / "lullwork-memory";
  make_folder(folder);
  std::error_code error;
  for (fs::directory_iterator at(folder, error), end; !error && at != end; at.increment(error))
    ::DeleteFileW(at->path().c_str());
  return folder;
}

}  // namespace

MemoryFile::MemoryFile(std::string_view bytes) : path_(unused_name(swept_folder(), "")) {
  Handle file(::CreateFileW(path_.c_str(), GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr, CREATE_NEW,
                            FILE_ATTRIBUTE_TEMPORARY | FILE_ATTRIBUTE_NOT_CONTENT_INDEXED, nullptr));
  if (!file.valid()) fail_to("write", path_);
  write_into_file(path_, 0, bytes);
  handle_ = file.release();
}

MemoryFile::~MemoryFile() {
  Handle::adopt(handle_);
  ::DeleteFileW(path_.c_str());
}

}  // namespace lullwork
