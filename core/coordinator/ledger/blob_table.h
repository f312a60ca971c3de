// The blob tables record which blobs are served, which are still needed, and which wait to be deleted.
#pragma once

#include <set>

#include "core/storage/blob_folder.h"
#include "core/storage/database.h"

namespace lullwork {

class BlobTable {
 public:
  explicit BlobTable(Database& database) : database_(database) {}

  // Only published blobs are served. Held-out text, and results that no unit reads, stay with the owner.
  void publish(const BlobRef& blob);
  bool is_published(const Hash& hash) const;
  // Returns the size that the blob had when it was published. A ledger of version 1 did not record it.
  std::optional<int64_t> published_size(const Hash& hash) const;
  // Returns the blobs that are served, or that a round, an audit or a queued job holds.
  std::set<Hash> in_use() const;
  bool is_in_use(const Hash& hash) const;
  // Returns true if the open round holds the blob, or a queued job reads it.
  bool is_awaited(const Hash& hash) const;
  // Retires a blob whose content is gone, whoever holds it.
  void abandon(const Hash& hash);

  // Keeps the blob until the round and any audit of the task have ended. The blob is then retired, unless it has been
  // published.
  void hold(const BlobRef& blob, int64_t task, int64_t round);
  void hold_until_released(const BlobRef& blob);
  void release(const Hash& hash);
  int64_t bytes_of_open_round() const;

  // A retired blob is deleted once nothing holds it.
  void retire(const Hash& hash);
  // Equal contents share one name, so a blob that waits to be deleted can come back into use.
  void unretire(const Hash& hash);
  // Retires old updates until they add up to `bytes`. Returns false if there was none to retire.
  bool retire_oldest_updates(int64_t bytes, const std::set<Hash>& spared);

  // Unpublishes and returns the retired blobs that no round, audit or job needs. Each is returned again until its file
  // is gone, so that a crash before the deletion leaves nothing behind.
  std::vector<Hash> collect_garbage(const BlobFolder& folder);

 private:
  void unpublish(const Hash& hash);

  Database& database_;
};

}  // namespace lullwork
