// A HubDownloader gets a pretrained model's weights from the Hugging Face hub, which saves the owner's bandwidth.
//
// The project names a commit and hashes, but never an address. The volunteer chooses the hub, and sends it no token.
#pragma once

#include "core/protocol/messages/project_messages.h"
#include "core/volunteer/cache/web_access.h"

namespace lullwork {

// A HubDownloader serves one project, and one thread at a time. After its first failure it stops trying, and the
// project's server supplies the files.
class HubDownloader {
 public:
  // These two return whether the blob is now in the folder, with its hash checked.
  bool fetch_file(const BlobRef& blob, const Manifest& manifest, const WebAccess& access, const BlobFolder& folder);
  // Builds the manifest's first snapshot, which has about `snapshot_bytes`, from the hub's files.
  bool fetch_snapshot(int64_t snapshot_bytes, const Manifest& manifest, const WebAccess& access,
                      const BlobFolder& folder);

 private:
  bool attempt(const WebAccess& access, const std::function<void()>& work);

  bool failed_ = false;
};

}  // namespace lullwork
