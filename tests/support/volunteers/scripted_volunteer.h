// A scripted volunteer speaks the real protocol over HTTPS, and cheats or stays honest as its script says.
#pragma once

#include "core/protocol/invite.h"
#include "core/runner/trainer.h"
#include "tests/support/volunteers/cheats.h"

namespace lullwork {

struct VolunteerScript {
  Cheat cheat = Cheat::none;
  // The volunteer stays honest until it is trusted and this round has begun. With zero, it cheats from the start.
  int64_t first_cheating_round = 0;
  // The volunteer claims this multiple of its true speed. Cheats that claim the same unusual speed become each other's
  // twins.
  double claimed_speed = 1;
  double pace = 1;
  // These options are added to the trainer's command line.
  std::string trainer_options;
};

struct WorkRecord {
  PublicKey key;
  int64_t units = 0;
  std::vector<int64_t> bad_units;
};

// Writes a script into the folder that starts the real trainer with extra options, and returns its path. Returns an
// empty path if there are no options.
Path trainer_with_options(const std::string& options, const Path& folder);

// Works until the project finishes or turns the volunteer away. To copy another volunteer's delta, it reads the
// project's folder.
WorkRecord run_scripted_volunteer(const Invite& invite, const Path& project_folder, const VolunteerScript& script);

}  // namespace lullwork
