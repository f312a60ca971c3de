// While a ChatPause exists, the volunteer of this home leaves the devices to a chat, in whichever process it runs.
#pragma once

#include <optional>

#include "core/base/files/durable_files.h"
#include "core/volunteer/home.h"

namespace lullwork {

class ChatPause {
 public:
  explicit ChatPause(const Home& home) {
    make_folder(home.chat_folder());
    try {
      lock_.emplace(home.chat_folder());
    } catch (const FolderInUse&) {
      // Another chat has paused the volunteer already.
      return;
    }
  }

 private:
  std::optional<FolderLock> lock_;
};

}  // namespace lullwork
