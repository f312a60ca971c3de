// Blobs can travel through the mirrors and the store that a project's manifest names, which saves the owner's
// bandwidth. Neither a mirror nor a store is ever trusted.
#pragma once

#include "core/base/clock.h"
#include "core/protocol/messages/work_messages.h"
#include "core/volunteer/cache/web_access.h"

namespace lullwork {

struct MirrorAccess {
  WebAccess web;
  // The project's own address decides which other addresses it may point to.
  std::string project_address;
  // This function asks the project where its store has a blob.
  std::function<BlobAddress(const Hash& hash)> address_of;
};

// If the store does not take the piece, this logs why and returns false.
bool send_to_store(const Piece& piece, const Path& file, const Manifest& manifest, const MirrorAccess& access);

// A MirrorDownloader serves one project, and one thread at a time.
class MirrorDownloader {
 public:
  // A mirror that fails is left alone for this long. One that merely lacks a blob has not failed.
  explicit MirrorDownloader(double cooldown_seconds = 600) : cooldown_seconds_(cooldown_seconds) {}

  // Returns whether the blob is now in the folder, with its hash checked.
  bool fetch(const BlobRef& blob, const Manifest& manifest, const MirrorAccess& access, const BlobFolder& folder);

 private:
  bool try_source(const std::string& source, const std::function<bool()>& download, const Log& log);

  double cooldown_seconds_;
  // Each key is a mirror's prefix or the store's origin.
  std::map<std::string, Stopwatch> since_failure_;
};

}  // namespace lullwork
