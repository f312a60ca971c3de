// These classes write and read a backup, which is a sequence of named files, each with its hash.
#pragma once

#include <fstream>
#include <vector>

#include "core/base/files/mapped_file.h"
#include "core/base/hex_id.h"

namespace lullwork {

class BackupWriter {
 public:
  // Only this user can read the file.
  explicit BackupWriter(Path file);

  // The name is a relative path with forward slashes.
  void add(const std::string& name, std::string_view bytes);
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
  // These bytes have not been checked against the hash. BackupReader::verify() does that.
  std::string_view bytes;
};

class BackupReader {
 public:
  // Refuses a file that is not a backup, has a newer format or is cut short. It also refuses one whose list of files is
  // damaged or leads out of the project's folder.
  explicit BackupReader(const Path& file);

  const std::vector<BackedUpFile>& files() const { return files_; }
  void verify(const BackedUpFile& file) const;

 private:
  Path path_;
  MappedFile mapped_;
  std::vector<BackedUpFile> files_;
};

}  // namespace lullwork
