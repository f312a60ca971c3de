// Gets blobs from the mirrors in a project's manifest, which spares the owner's uplink. A mirror is never trusted.
#pragma once

#include "core/base/clock.h"
#include "core/volunteer/hub_supply.h"

namespace lullwork {

struct MirrorAccess {
  HubAccess web;
  // The project's own address, which decides where it may point.
  std::string project;
};

// For one project, and one thread at a time.
class MirrorSupply {
 public:
  // A mirror that fails is left alone for this long. One that merely lacks a blob has not failed.
  explicit MirrorSupply(double rest_seconds = 600) : rest_seconds_(rest_seconds) {}

  // Returns whether the blob is now in the folder, with its hash checked.
  bool fetch(const BlobRef& blob, const Manifest& manifest, const MirrorAccess& access, const BlobFolder& folder);

 private:
  double rest_seconds_;
  // By prefix.
  std::map<std::string, Stopwatch> since_failure_;
};

}  // namespace lullwork
