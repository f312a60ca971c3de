// Writes a large file piece by piece under a temporary name, so that it appears complete or not at all.
#pragma once

#include <fstream>

#include "core/base/files/files.h"

namespace lullwork {

class StagedFile {
 public:
  explicit StagedFile(const Path& target);
  ~StagedFile();
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;

  void write(std::string_view bytes);

  // Syncs the file to the disk, and gives it its final name.
  void commit();

 private:
  void check() const;

  Path target_;
  Path partial_;
  std::ofstream stream_;
};

}  // namespace lullwork
