#include "core/coordinator/admin/roster.h"

namespace lullwork {

ProfileAnswer Roster::introduce(const FromVolunteer<Profile>& offered) {
  const Profile& profile = offered.message;
  std::optional<Profile> enrolled = ledger_.volunteers().profile_of(offered.volunteer);
  Profile& kept = enrolled ? *enrolled : waiting_profile(offered.volunteer);
  if (profile.revision > kept.revision) {
    kept = profile;
    if (enrolled) {
      Transaction transaction = ledger_.transaction();
      ledger_.volunteers().save_profile(offered.volunteer, profile);
      transaction.commit();
    }
  }
  return {kept.name == profile.name && kept.team == profile.team, kept.revision};
}

bool Roster::enrol(const PublicKey& volunteer) {
  if (const std::optional<Profile> enrolled = ledger_.volunteers().profile_of(volunteer)) return enrolled->revision > 0;
  const auto waiting = waiting_.find(volunteer);
  ledger_.volunteers().save_profile(volunteer, waiting == waiting_.end() ? Profile{.revision = 0} : waiting->second);
  return waiting != waiting_.end();
}

Profile& Roster::waiting_profile(const PublicKey& volunteer) {
  const auto [entry, is_new] = waiting_.try_emplace(volunteer, Profile{.revision = 0});
  if (is_new) arrivals_.push_back(volunteer);
  if (arrivals_.size() > max_waiting_profiles) {
    waiting_.erase(arrivals_.front());
    arrivals_.pop_front();
  }
  return entry->second;
}

}  // namespace lullwork
