// Keeps one commit of a hub model or data set on this PC. Its files are in Lullwork's cache, or in Hugging Face's if
// that has them already.
#pragma once

#include "core/hub/download_monitor.h"
#include "core/hub/hub_client.h"
#include "core/hub/model_files.h"
#include "core/protocol/messages/project_messages.h"

namespace lullwork {

// Any number of processes may use one cache at once.
class CachedCommit {
 public:
  // Asks the hub which commit the name means, or asks the caches if the hub cannot be reached.
  CachedCommit(const HubName& name, const DownloadMonitor& monitor);
  // Opens a commit again from its folder().
  CachedCommit(const Path& folder, const DownloadMonitor& monitor);
  // Returns true if the folder is a commit in Lullwork's own cache.
  static bool is_cached_commit(const Path& folder);

  // Returns the folder that holds the small files once they have been fetched.
  Path folder() const;
  const HubListing& listing() const { return listing_; }
  // The result must not outlive this object.
  ModelFiles files();

  // Reads the licence from the model card, for a listing that states none. It is empty if the card cannot be fetched.
  std::string card_licence();

  HubFile describe(const std::string& file);
  // Returns where a large file is, or will be once it has been fetched.
  Path path_of(const std::string& file);
  // Returns the start of a safetensors file, at least up to the end of its header.
  std::string header_of(const std::string& file);
  // Downloads a file, unless a copy with the right hash is here already. A damaged copy is replaced.
  Path fetch_large(const std::string& file);

  // Returns where volunteers can fetch these files. It returns nothing if the model is not public, or while a hash is
  // unknown.
  std::optional<HubSource> source(const std::vector<std::string>& files) const;
  // Saves the listing, so that the name finds this commit later without the hub.
  void save_listing() const;

 private:
  Path fetch_small(const std::string& file);
  void download(const std::string& file);
  Path hugging_face_copy(const std::string& file) const;
  void require_hub(const std::string& file) const;

  DownloadMonitor monitor_;
  HubClient hub_;
  HubListing listing_;
  // This is the revision as it was asked for. It is empty unless the hub resolved it.
  std::string revision_;
  // This says why the hub cannot be asked, and is empty if it can.
  std::string outage_;
};

// Returns the revision's folder inside a cache's models--OWNER--NAME folder, if it is there.
std::optional<Path> snapshot_in(const Path& repository_folder, const std::string& revision);

}  // namespace lullwork
