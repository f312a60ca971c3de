// The format of a backup: named files one after another, each with its hash.
#pragma once

#include <fstream>
#include <vector>

#include "core/base/files/mapped_file.h"

namespace lullwork {

class BackupWriter {
 public:
  // Only this user can read the file.
  explicit BackupWriter(Path file);

  // The name is relative, with slashes. Returns the hash.
  Hash add(const std::string& name, std::string_view bytes);
  void finish();

 private:
  void write(std::string_view bytes);

  Path path_;
  std::ofstream file_;
  std::string headers_;
};

struct BackedUpFile {
  std::string name;
  Hash hash;
  // Not yet checked against the hash.
  std::string_view bytes;
};

class BackupReader {
 public:
  // Refuses a file that is no backup, newer or cut short, or whose names are damaged or lead out of their folder.
  explicit BackupReader(const Path& file);

  const std::vector<BackedUpFile>& files() const { return files_; }
  void verify(const BackedUpFile& file) const;

 private:
  Path path_;
  MappedFile mapped_;
  std::vector<BackedUpFile> files_;
};

}  // namespace lullwork
