// Lets a bucket carry a project's traffic. A published blob is copied there when somebody first wants it, and results
// come by way of it in pieces. The project's folder has everything too, so a bucket that fails loses nothing.
#pragma once

#include <thread>

#include "core/coordinator/shared_coordinator.h"
#include "core/coordinator/upload_store.h"

namespace lullwork {

// Any thread may call it.
class BucketKeeper {
 public:
  BucketKeeper(const ProjectSetup& setup, SharedCoordinator& shared);

  // Of a published blob. It waits for nothing.
  BlobAddress address_of(const std::string& hash);
  // The next ones of an upload. None, while the bucket is failing.
  std::vector<Piece> pieces_for(const UploadTicket& ticket);
  // Moves the pieces that have arrived from the bucket into the upload's file.
  void collect_pieces(UploadTicket& ticket);

 private:
  std::string piece_name(const UploadTicket& ticket, int64_t offset) const;
  bool is_resting();
  // Returns false, and rests the bucket, if the action fails.
  bool attempt(const std::function<void()>& action);
  std::optional<std::string> next_wanted(const std::stop_token& stop);
  void copy_wanted(const std::stop_token& stop);
  void sweep(const std::stop_token& stop);

  Bucket bucket_;
  // Projects may share a bucket.
  std::string prefix_;
  std::string blob_prefix_ = prefix_ + "blobs/";
  BlobFolder blobs_;
  Log log_;
  SharedCoordinator& shared_;

  std::mutex mutex_;
  std::condition_variable_any wished_;
  // The bucket's objects, and how long each has lain unused.
  std::map<std::string, Stopwatch> stored_;
  // By size and hash.
  std::set<std::pair<int64_t, std::string>> wanted_;
  std::set<std::string> copying_;
  std::optional<Stopwatch> since_failure_;
  std::vector<std::jthread> threads_;
};

}  // namespace lullwork
