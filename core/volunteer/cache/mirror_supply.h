// Moves blobs by way of the mirrors and the store in a project's manifest, which spares the owner's line. Neither is
// ever trusted.
#pragma once

#include "core/base/clock.h"
#include "core/protocol/messages/work_messages.h"
#include "core/volunteer/cache/hub_supply.h"

namespace lullwork {

struct MirrorAccess {
  HubAccess web;
  // The project's own address, which decides where it may point.
  PublicKey project;
  // Asks the project.
  std::function<BlobAddress(const Hash& hash)> address_of;
};

// Returns false, having logged why, if the store does not take it.
bool send_to_store(const Piece& piece, const Path& file, const Manifest& manifest, const MirrorAccess& access);

// For one project, and one thread at a time.
class MirrorSupply {
 public:
  // A mirror that fails is left alone for this long. One that merely lacks a blob has not failed.
  explicit MirrorSupply(double rest_seconds = 600) : rest_seconds_(rest_seconds) {}

  // Returns whether the blob is now in the folder, with its hash checked.
  bool fetch(const BlobRef& blob, const Manifest& manifest, const MirrorAccess& access, const BlobFolder& folder);

 private:
  bool try_source(const std::string& source, const std::function<bool()>& download, const Log& log);

  double rest_seconds_;
  // By prefix, or by the store's origin.
  std::map<std::string, Stopwatch> since_failure_;
};

}  // namespace lullwork
