// A volunteer keeps its identity, settings, history and downloads in its home folder.
#pragma once

#include <optional>

#include "core/crypto/ed25519.h"

namespace lullwork {

class Home {
 public:
  // An empty path means this user's usual folder. The folder is created if need be.
  explicit Home(const Path& folder);

  const Path& folder() const { return folder_; }
  Path history_file() const { return folder_ / "history.sqlite"; }
  Path settings_file() const { return folder_ / "settings.json"; }
  Path log_file() const { return folder_ / "lullwork.log"; }
  Path practice_folder() const { return folder_ / "practice"; }
  // The record is not in the cache, since anybody may empty that.
  Path record_of(const PublicKey& project_key) const { return folder_ / "projects" / (project_key.hex() + ".json"); }
  Path cache_of(const PublicKey& project_key) const { return folder_ / "cache" / project_key.hex(); }

  // These two outlast the project, and the volunteer's leaving it.
  Path finished_folder() const { return folder_ / "finished"; }
  Path models_folder() const { return folder_ / "models"; }
  Path model_of(const PublicKey& project_key) const { return models_folder() / project_key.hex(); }
  Path lists_folder() const { return folder_ / "lists"; }
  Path last_seen_file() const { return folder_ / "last-seen.json"; }
  // Training pauses while any process holds this folder's lock.
  Path chat_folder() const { return folder_ / "chat"; }

  // Makes the identity on first use. The caller must hold the folder's lock, so that two processes cannot each make
  // one.
  SigningKey identity() const;
  // This never makes an identity, and so needs no lock.
  SigningKey existing_identity() const;
  bool has_identity() const { return std::filesystem::exists(identity_file()); }
  // Only this user can read the backup. It overwrites nothing but an earlier backup of the same identity.
  void back_up_identity(const Path& file) const;
  // No Volunteer may be using the folder. The identity that is replaced is kept, and its file is returned.
  std::optional<Path> restore_identity(const Path& file) const;

 private:
  Path identity_file() const { return folder_ / "identity.key"; }

  Path folder_;
};

}  // namespace lullwork
