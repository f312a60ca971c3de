// While a ChatPause exists, the volunteer of this home leaves the devices to a chat, in whichever process it runs.
#pragma once

#include <optional>

#include "core/base/files/durable_files.h"
#include "core/volunteer/home.h"

namespace lullwork {

class ChatPause {
 public:
  explicit ChatPause(const Home& home) : folder_(home.chat_folder()) { renew(); }

  // Call this before each message, since the pause may have been another chat's, which has ended since.
  void renew() {
    if (lock_) return;
    make_folder(folder_);
    try {
      lock_.emplace(folder_);
    } catch (const FolderInUse&) {
      // Another chat has paused the volunteer already.
      return;
    }
  }

 private:
  Path folder_;
  std::optional<FolderLock> lock_;
};

}  // namespace lullwork
