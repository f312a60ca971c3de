// ServedBlobs checks a blob's hash before the blob is sent, without hashing it anew for each of many requests.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "core/base/clock.h"
#include "core/storage/blob_folder.h"

namespace lullwork {

// Any thread may use it.
class ServedBlobs {
 public:
  explicit ServedBlobs(BlobFolder blobs) : blobs_(std::move(blobs)) {}

  // Returns the file, or throws DamagedBlob. A check is valid for 50 times as long as it took, and for at least two
  // seconds. Volunteers check the hash too, so a blob that is corrupted in that time costs them one download.
  Path verified_file(const Hash& hash);

 private:
  struct Check {
    std::mutex mutex;
    Stopwatch age;
    double valid_seconds = -1;
  };

  std::shared_ptr<Check> check_of(const Hash& hash);

  BlobFolder blobs_;
  std::mutex mutex_;
  std::map<Hash, std::shared_ptr<Check>> checks_;
};

}  // namespace lullwork
