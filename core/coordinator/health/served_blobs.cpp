#include "core/coordinator/health/served_blobs.h"

#include <algorithm>

namespace lullwork {

std::shared_ptr<ServedBlobs::Check> ServedBlobs::check_of(const Hash& hash) {
  constexpr size_t remembered_blobs = 4096;
  const std::scoped_lock lock(mutex_);
  if (checks_.size() >= remembered_blobs) checks_.clear();
  std::shared_ptr<Check>& check = checks_[hash];
  if (!check) check = std::make_shared<Check>();
  return check;
}

Path ServedBlobs::verified_file(const Hash& hash) {
  const std::shared_ptr<Check> check = check_of(hash);
  const std::scoped_lock lock(check->mutex);
  if (check->age.seconds() > check->valid_seconds || !blobs_.has(hash)) {
    const Stopwatch work;
    blobs_.require_intact({hash});
    check->valid_seconds = std::max(2.0, 50 * work.seconds());
    check->age = {};
  }
  return blobs_.path_of(hash);
}

}  // namespace lullwork
