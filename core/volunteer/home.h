// The folder in which a volunteer keeps its identity, history and downloads.
#pragma once

#include "core/crypto/ed25519.h"

namespace lullwork {

class Home {
 public:
  // An empty path means this user's usual folder. The folder is created if need be.
  explicit Home(const Path& folder);

  const Path& folder() const { return folder_; }
  Path history_file() const { return folder_ / "history.sqlite"; }
  Path cache_of(const std::string& project_key) const { return folder_ / "cache" / project_key; }
  // Made on first use. Hold the folder's lock, so that two processes cannot each make one.
  SigningKey identity() const;

 private:
  Path folder_;
};

}  // namespace lullwork
