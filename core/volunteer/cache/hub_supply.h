// Gets a pretrained model's weights from the hub, which spares the owner's uplink.
//
// The project names a commit and hashes, and never an address: the hub is the volunteer's own, and gets no token.
#pragma once

#include "core/base/log.h"
#include "core/net/web_client.h"
#include "core/protocol/messages/project_messages.h"

namespace lullwork {

struct HubAccess {
  WebRoute route;
  std::function<void(int64_t done, int64_t bytes)> on_progress = [](int64_t, int64_t) {};
  Log log = log_nowhere;
  std::stop_token stop;
  // Gets a sentence for the user once a second, while the hub's rate limit is waited out.
  std::function<void(const std::string& sentence)> on_wait = [](const std::string&) {};
};

// For one project, and one thread at a time. After one failure it offers nothing more, and the project's server serves.
class HubSupply {
 public:
  // Both return whether the blob is now in the folder, with its hash checked.
  bool fetch_file(const BlobRef& blob, const Manifest& manifest, const HubAccess& access, const BlobFolder& folder);
  // Makes the manifest's first snapshot, of about `snapshot_bytes`, from the hub's files.
  bool fetch_snapshot(int64_t snapshot_bytes, const Manifest& manifest, const HubAccess& access,
                      const BlobFolder& folder);

 private:
  bool attempt(const HubAccess& access, const std::function<void()>& work);

  bool failed_ = false;
};

}  // namespace lullwork
