// The folder in which a volunteer keeps its identity, settings, history and downloads.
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
  Path cache_of(const PublicKey& project_key) const { return folder_ / "cache" / project_key.hex(); }

  // Made on first use. Hold the folder's lock, so that two processes cannot each make one.
  SigningKey identity() const;
  // Never makes one, and so needs no lock.
  SigningKey existing_identity() const;
  // Into a file that only this user can read. It overwrites nothing but an earlier backup of the same identity.
  void back_up_identity(const Path& file) const;
  // No Volunteer may be using the folder. The identity that it replaces is kept, and its file is returned.
  std::optional<Path> restore_identity(const Path& file) const;

 private:
  Path identity_file() const { return folder_ / "identity.key"; }

  Path folder_;
};

}  // namespace lullwork
