// Writes a large file piece by piece, out of sight, so that it appears complete or not at all.
#pragma once

#include <fstream>
#include <vector>

#include "core/base/files/files.h"

namespace lullwork {

class StagedFile {
 public:
  explicit StagedFile(const Path& target);
  ~StagedFile();
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;

  void write(std::string_view bytes);
  void write(const std::vector<float>& values);
  // Syncs it, and gives it its name.
  void commit();

 private:
  void check() const;

  Path target_;
  Path partial_;
  std::ofstream stream_;
};

}  // namespace lullwork
