// The ledger's record of blobs: which are served, which a round still needs, and which wait to be deleted.
#pragma once

#include <set>

#include "core/storage/blob_folder.h"
#include "core/storage/database.h"

namespace lullwork {

extern const char* const blob_schema;

class BlobLedger {
 public:
  explicit BlobLedger(Database& database) : database_(database) {}

  // Only published blobs are served: held-out text, and results that no unit reads, stay with the owner.
  void publish(const BlobRef& blob);
  bool is_published(const Hash& hash) const;
  // The size that the blob had when it was published. A ledger of version 1 did not record it.
  std::optional<int64_t> published_size(const Hash& hash) const;
  // The blobs that are served, or that a round, an audit or a job holds.
  std::set<Hash> in_use() const;
  bool is_in_use(const Hash& hash) const;
  // True if the open round holds the blob, or a queued job reads it.
  bool is_awaited(const Hash& hash) const;
  // Retires a blob whose content is gone, whoever holds it.
  void give_up(const Hash& hash);

  // Until the round and any audit of the task have ended. It is then retired, unless it has been published.
  void hold(const BlobRef& blob, int64_t task, int64_t round);
  void hold_until_released(const BlobRef& blob);
  void release(const Hash& hash);
  int64_t bytes_of_open_round() const;

  void retire(const Hash& hash);
  // Equal contents share one name, so a blob that waits to be deleted can come back into use.
  void keep(const Hash& hash);
  // Returns whether there was any.
  bool retire_oldest_updates(int64_t bytes, const std::set<Hash>& spared);

  // The retired blobs that no round, audit or job needs, which are no longer served from now on. Each is listed until
  // it is found to be gone, so that a crash before its deletion leaves nothing behind.
  std::vector<Hash> collect(const BlobFolder& folder);

 private:
  void unpublish(const Hash& hash);

  Database& database_;
};

}  // namespace lullwork
