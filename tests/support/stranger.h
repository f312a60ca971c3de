// A volunteer that speaks the real protocol over HTTPS, and behaves as it is told.
#pragma once

#include "core/protocol/invite.h"
#include "core/runner/trainer.h"
#include "tests/support/cheats.h"

namespace lullwork {

struct Conduct {
  Cheat cheat = Cheat::none;
  // It is honest until it is trusted and this round has come. Zero cheats from the start.
  int64_t turns_in_round = 0;
  // Times its true speed. Cheats that claim the same odd speed become each other's twins.
  double claimed_speed = 1;
  double pace = 1;
  // Further options of its trainer.
  std::string trainer_options;
};

struct Career {
  PublicKey key;
  int64_t units = 0;
  std::vector<int64_t> bad_units;
};

// A program in the folder that starts the real trainer with further options.
Path trainer_with(const std::string& options, const Path& folder);

// Until the project ends or turns it away. To copy another's delta, it reads the project's folder.
Career work_as_stranger(const Invite& invite, const Path& project_folder, const Conduct& conduct);

}  // namespace lullwork
