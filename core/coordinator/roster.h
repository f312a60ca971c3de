// Volunteers' profiles. Anybody can make keys, so a profile reaches the ledger only once its volunteer is admitted.
#pragma once

#include <deque>

#include "core/coordinator/ledger/ledger.h"

namespace lullwork {

// Held in memory. The oldest makes room, and its volunteer is asked for it again with its first unit.
constexpr size_t max_waiting_profiles = 16384;

class Roster {
 public:
  explicit Roster(Ledger& ledger) : ledger_(ledger) {}

  // One transaction at most.
  ProfileAnswer introduce(const FromVolunteer<Profile>& offered);
  // Within the transaction that issues a unit or redeems an invite. Returns whether the volunteer has a profile.
  bool enrol(const PublicKey& volunteer);

 private:
  Profile& waiting_profile(const PublicKey& volunteer);

  Ledger& ledger_;
  std::map<PublicKey, Profile> waiting_;
  std::deque<PublicKey> arrivals_;
};

}  // namespace lullwork
