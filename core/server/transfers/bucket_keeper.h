// Lets a bucket carry a project's traffic. A published blob is copied there when somebody first wants it, and results
// come by way of it in pieces. The project's folder has everything too, so a bucket that fails loses nothing.
#pragma once

#include <thread>

#include "core/coordinator/shared_coordinator.h"
#include "core/server/transfers/upload_store.h"

namespace lullwork {

// Any thread may call it, but not under the coordinator's lock.
class BucketKeeper {
 public:
  BucketKeeper(const ProjectSetup& setup, SharedCoordinator& shared);

  // Of a published blob. It waits for nothing.
  BlobAddress address_of(const Hash& hash);
  // The next ones of an upload. None, while the bucket is failing.
  std::vector<Piece> pieces_for(const UploadTicket& ticket);
  // Moves the pieces that have arrived from the bucket into the upload's file.
  void collect_pieces(UploadTicket& ticket);

 private:
  std::string piece_name(const UploadTicket& ticket, int64_t offset) const;
  bool is_invite_only();
  std::string blob_prefix(bool invite_only) const;
  bool is_resting();
  // False while it rests, and for an invite-only project until the bucket has been seen to keep strangers out.
  bool is_usable(bool invite_only);
  // Returns false, and rests the bucket, if the action fails.
  bool attempt(const std::function<void()>& action);
  std::optional<Hash> next_wanted(const std::stop_token& stop);
  void copy_wanted(const std::stop_token& stop);
  void copy(const Hash& hash, const std::stop_token& stop);
  void keep_sweeping(const std::stop_token& stop);
  // Returns whether the bucket refuses a request without keys.
  bool check_privacy(const std::stop_token& stop);
  void sweep(bool invite_only, const std::stop_token& stop);

  Bucket bucket_;
  // Projects may share a bucket.
  std::string prefix_;
  BlobFolder blobs_;
  Log log_;
  SharedCoordinator& shared_;

  std::mutex mutex_;
  std::condition_variable_any wished_;
  // The bucket's objects, and how long each has lain unused.
  std::map<Hash, Stopwatch> stored_;
  // By size and hash.
  std::set<std::pair<int64_t, Hash>> wanted_;
  std::set<Hash> copying_;
  std::optional<Stopwatch> since_failure_;
  // Nothing, until it has been checked.
  std::optional<bool> keeps_strangers_out_;
  std::once_flag old_uploads_removed_;
  std::vector<std::jthread> threads_;
};

}  // namespace lullwork
