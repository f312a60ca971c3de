// A BlobFolder stores immutable blobs, each named by its SHA-256 hash. A blob is on disk whole before its name appears.
#pragma once

#include <functional>
#include <set>
#include <vector>

#include "core/base/error.h"
#include "core/base/files/files.h"
#include "core/base/hex_id.h"

namespace lullwork {

struct BlobRef {
  Hash hash;
  int64_t bytes = 0;

  bool operator==(const BlobRef&) const = default;
};

// Returns the file's hash and size.
BlobRef describe_file(const Path& path);

// A stored blob is missing, or no longer has the content that its name promises.
class DamagedBlob : public Error {
 public:
  explicit DamagedBlob(Path file)
      : Error(formatted("The blob {} is missing or damaged. Restore it from a backup.", file.string())),
        file_(std::move(file)) {}

  Hash hash() const { return Hash(file_.filename().string()); }

 private:
  Path file_;
};

class BlobFolder {
 public:
  explicit BlobFolder(const Path& folder);

  // Refuses anything but a well-formed hash, so that untrusted text cannot become a path.
  Path path_of(const Hash& hash) const;
  bool has(const Hash& hash) const;
  // Reads the whole blob and checks its hash. A blob that cannot be read is not intact.
  bool is_intact(const Hash& hash) const;
  // These two throw DamagedBlob unless every blob is intact.
  void require_intact(const std::vector<Hash>& hashes) const;
  std::string read_verified(const Hash& hash) const;

  BlobRef add(std::string_view bytes) const;
  // Adds a blob that is too large to hold in memory. `fill` passes its bytes to `write` in order.
  BlobRef add_in_parts(const std::function<void(const std::function<void(std::string_view)>& write)>& fill) const;
  // Moves in a file from the same disk, which describe_file() has described.
  void adopt(const Path& file, const BlobRef& blob) const;
  void remove(const Hash& hash) const;
  void keep_only(const std::set<Hash>& hashes) const;

  // Files are written to this folder before they are adopted.
  Path incoming_folder() const { return folder_ / "incoming"; }
  // Deletes the files that an earlier process left in the incoming folder.
  void clear_incoming() const;

 private:
  Path folder_;
};

}  // namespace lullwork
