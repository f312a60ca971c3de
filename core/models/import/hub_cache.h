// One commit of a hub model on this PC: in Lullwork's cache, or in Hugging Face's where that has a file already.
#pragma once

#include "core/hub/hub_client.h"
#include "core/models/import/model_files.h"
#include "core/models/import/pretrained.h"

namespace lullwork {

// Any number of processes may use one cache at once.
class CachedCommit {
 public:
  // Asks the hub which commit the name means, or else the caches if the hub cannot be reached.
  CachedCommit(const HubName& name, const DownloadWatch& watch);
  // Again, from its folder().
  CachedCommit(const Path& folder, const DownloadWatch& watch);
  static bool lies_in(const Path& folder);

  // Holds the small files that have been fetched.
  Path folder() const;
  const HubListing& listing() const { return listing_; }
  // Valid as long as this is.
  ModelFiles files();

  // For a listing that states none. Empty if the card is out of reach.
  std::string card_licence();

  HubFile describe(const std::string& file);
  // Where a large file is, or will be.
  Path place_of(const std::string& file);
  // Up to the end of its safetensors header.
  std::string header_of(const std::string& file);
  // Checks the hash of a copy that is here already, and replaces a damaged one.
  Path fetch_large(const std::string& file);

  // Nothing if not everybody may fetch these files, or while a hash is unknown.
  std::optional<HubSource> source(const std::vector<std::string>& files) const;
  // So that the name finds this commit without the hub.
  void remember() const;

 private:
  Path fetch_small(const std::string& file);
  void download(const std::string& file);
  Path their_copy(const std::string& file) const;
  void require_hub(const std::string& file) const;

  DownloadWatch watch_;
  HubClient hub_;
  HubListing listing_;
  // As it was asked for, if the hub resolved it.
  std::string revision_;
  // Why the hub cannot be asked. Empty if it can.
  std::string outage_;
};

// The commit's folder inside a models--OWNER--NAME folder of Hugging Face's cache.
std::optional<Path> snapshot_in(const Path& repository_folder, const std::string& revision);

}  // namespace lullwork
