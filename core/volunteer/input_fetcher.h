// Brings a unit's blobs into the cache, reaching new weights by their updates where that is the smaller download.
#pragma once

#include <functional>

#include "core/base/log.h"
#include "core/protocol/project_messages.h"

namespace lullwork {

// The updates that lead to `wanted` from the newest snapshot at hand. Empty if there is no such way.
std::vector<ChainLink> updates_towards(const std::string& wanted, const Manifest& manifest,
                                       const std::function<bool(const std::string& hash)>& at_hand);

class InputFetcher {
 public:
  // `download` puts a blob into the cache, having checked its hash.
  using Download = std::function<void(const BlobRef& blob)>;

  InputFetcher(BlobFolder cache, Download download, Log log)
      : cache_(std::move(cache)), download_(std::move(download)), log_(std::move(log)) {}

  void fetch(const BlobRef& blob, const Manifest& manifest);

 private:
  // A damaged file counts as absent.
  bool is_cached(const std::string& hash) const;
  bool follow(const std::vector<ChainLink>& updates);

  BlobFolder cache_;
  Download download_;
  Log log_;
  bool missed_a_hash_ = false;
};

}  // namespace lullwork
