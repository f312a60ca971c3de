#include "core/owner/admin/backup_file.h"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "core/base/binary.h"
#include "core/base/error.h"
#include "core/base/files/durable_files.h"
#include "core/crypto/sha256.h"

namespace lullwork {
namespace {

constexpr std::string_view magic = "LWBK";
constexpr uint32_t backup_version = 1;
constexpr size_t hash_digits = 64;
constexpr uint32_t max_name_bytes = 4096;

std::string header_of(const BackedUpFile& file) {
  std::string header;
  append_number(header, static_cast<uint32_t>(file.name.size()));
  header += file.name + file.hash.hex();
  append_number(header, uint64_t{file.bytes.size()});
  return header;
}

bool stays_inside(const Path& name) {
  return !name.has_root_path() && name.has_filename() &&
         std::ranges::none_of(name, [](const Path& part) { return part == ".." || part == "."; });
}

std::vector<BackedUpFile> read_files(BinaryReader& reader) {
  std::vector<BackedUpFile> files;
  std::string headers;
  for (auto length = reader.number<uint32_t>(); length != 0; length = reader.number<uint32_t>()) {
    if (length > max_name_bytes) fail("Its list of files is damaged.");
    BackedUpFile file{std::string(reader.take(length)), Hash(reader.take(hash_digits))};
    file.bytes = reader.take(reader.number<uint64_t>());
    headers += header_of(file);
    files.push_back(std::move(file));
  }
  if (Hash(reader.take(hash_digits)) != sha256(headers)) fail("Its list of files is damaged.");
  reader.expect_end();
  for (const BackedUpFile& file : files) {
    if (file.name.find('\0') != std::string::npos || !stays_inside(file.name))
      fail("It names the file \"{}\", which lies outside the project.", printable(file.name));
  }
  return files;
}

}  // namespace

BackupWriter::BackupWriter(Path file) : path_(std::move(file)) {
  std::string start(magic);
  append_number(start, backup_version);
  write_file_durably(path_, start, Readers::only_this_user);
  file_.open(path_, std::ios::binary | std::ios::app);
}

void BackupWriter::write(std::string_view bytes) {
  file_.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  if (!file_.flush()) fail("Cannot write {}: {}.", path_.string(), std::strerror(errno));
}

void BackupWriter::add(const std::string& name, std::string_view bytes) {
  const std::string header = header_of({name, sha256(bytes), bytes});
  headers_ += header;
  write(header);
  write(bytes);
}

void BackupWriter::finish() {
  std::string end;
  append_number(end, uint32_t{0});
  write(end + sha256(headers_).hex());
  file_.close();
  if (!file_) fail("Cannot write {}: {}.", path_.string(), std::strerror(errno));
}

BackupReader::BackupReader(const Path& file) : path_(file), mapped_(file) {
  BinaryReader reader(mapped_.bytes(), "backup");
  try {
    reader.expect_header(magic, backup_version);
    files_ = read_files(reader);
  } catch (const NewerFormat& error) {
    fail<NewerFormat>("Cannot restore {}. {}", file.string(), error.what());
  } catch (const Error& error) {
    fail("Cannot restore {}: it is damaged, or it is not a backup. {} Use another copy.", file.string(), error.what());
  }
}

void BackupReader::verify(const BackedUpFile& file) const {
  if (sha256(file.bytes) != file.hash) {
    fail("Cannot restore {}: its file {} is damaged. Use another copy.", path_.string(), printable(file.name));
  }
}

}  // namespace lullwork
