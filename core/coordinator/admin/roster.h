// The Roster keeps volunteers' profiles. Anybody can make keys, so a profile reaches the ledger only once its volunteer
// is admitted.
#pragma once

#include <deque>
#include <map>

#include "core/coordinator/ledger/ledger.h"

namespace lullwork {

// At most this many profiles wait in memory. The oldest makes room, and its volunteer is asked for it again when it
// gets its first unit.
constexpr size_t max_waiting_profiles = 16384;

class Roster {
 public:
  explicit Roster(Ledger& ledger) : ledger_(ledger) {}

  // Call this outside any transaction, since it may begin one.
  ProfileAnswer introduce(const FromVolunteer<Profile>& offered);
  // Call this within the transaction that issues a unit or redeems an invite. Returns true if the volunteer has sent a
  // profile.
  bool enrol(const PublicKey& volunteer);

 private:
  Profile& waiting_profile(const PublicKey& volunteer);

  Ledger& ledger_;
  std::map<PublicKey, Profile> waiting_;
  std::deque<PublicKey> arrivals_;
};

}  // namespace lullwork
