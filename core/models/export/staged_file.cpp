#include "core/models/export/staged_file.h"

#include <cerrno>
#include <cstring>

#include "core/base/error.h"
#include "core/base/files/durable_files.h"

namespace lullwork {

StagedFile::StagedFile(const Path& target)
    : target_(target),
      partial_(unused_name(std::filesystem::absolute(target).parent_path(), ".partial-")),
      stream_(partial_, std::ios::binary) {
  check();
}

StagedFile::~StagedFile() {
  stream_.close();
  std::error_code ignored;
  std::filesystem::remove(partial_, ignored);
}

void StagedFile::write(std::string_view bytes) {
  stream_ << bytes;
  check();
}

void StagedFile::commit() {
  stream_.close();
  check();
  move_durably(partial_, target_);
}

void StagedFile::check() const {
  if (stream_) return;
  const char* const cause = std::strerror(errno);
  fail("Cannot write {}: {}.", target_.string(), cause);
}

}  // namespace lullwork
