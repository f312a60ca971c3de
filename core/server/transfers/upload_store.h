// Results' blobs on their way in. What has arrived outlasts a dropped line and a restart.
#pragma once

#include <map>
#include <mutex>
#include <set>

#include "core/http/http_server.h"
#include "core/storage/blob_folder.h"

namespace lullwork {

// Leases that have ended still earn, so anybody could park uploads without end.
constexpr size_t max_late_uploads = 32;

struct UploadTicket {
  // Unguessable, since knowing it is the permission to upload.
  std::string path;
  UploadSlot slot;
  int64_t received = 0;
};

// Any thread may call it.
class UploadStore {
 public:
  explicit UploadStore(Path folder);

  // `name` must be one that the unit's job gives. Another blob under the same name starts over.
  UploadTicket ticket_for(int64_t unit, const std::string& name, const BlobRef& blob);
  // Where a PUT to this path belongs, if a ticket names it.
  std::optional<UploadSlot> slot_for(const std::string& path);
  void discard(int64_t unit);
  // Of the uploads for other units than these, keeps only the ones that were used last.
  void bound_late_uploads(const std::set<int64_t>& active_units);

 private:
  struct Upload {
    // Empty for a file from before the restart, until its result is sent again.
    std::string path;
    UploadSlot slot;
    int64_t last_use = 0;
  };
  // By unit and name.
  using Uploads = std::map<std::pair<int64_t, std::string>, Upload>;

  Uploads::iterator erase(Uploads::iterator upload);

  Path folder_;
  std::mutex mutex_;
  Uploads uploads_;
  int64_t uses_ = 0;
};

}  // namespace lullwork
