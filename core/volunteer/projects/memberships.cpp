#include "core/volunteer/projects/memberships.h"

#include <algorithm>
#include <utility>

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/text/translation.h"

namespace lullwork {

Memberships::Memberships(const Home& home, History& history, bool keeps_models)
    : home_(home), history_(history), keeps_models_(keeps_models) {
  for (const JoinedProject& joined : history.joined_projects()) all_.push_back(make(joined));
}

SharedMembership Memberships::make(const JoinedProject& joined) const {
  auto membership = std::make_shared<Membership>(joined, home_, history_);
  membership->awaits_model_copy = keeps_models_;
  return membership;
}

std::vector<SharedMembership> Memberships::all() const {
  const std::scoped_lock lock(mutex_);
  return all_;
}

SharedMembership Memberships::find(const PublicKey& key) const {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(all_, key, &Membership::key);
  return found == all_.end() ? nullptr : *found;
}

void Memberships::join(JoinedProject joined, const std::function<void()>& wake_users) {
  const std::scoped_lock changing(changing_);
  const Invite invite = joined.invite;
  const Invite plain{.origin = invite.origin, .project_key = invite.project_key, .least_reach = invite.least_reach};
  const bool practice = joined.practice;
  joined.secret = invite.secret;
  if (const SharedMembership known = find(invite.project_key)) {
    // Its owner may have given it more to do.
    known->change([&](JoinedProject& again) {
      again.donating = joined.donating;
      again.finished = false;
      if (!invite.secret.empty()) again.secret = invite.secret;
    });
    known->known().expect(invite.current_key);
    known->clear_problems();
    if (known->invite() == plain && (known->is_practice() || !practice)) return;
    joined = known->joined();
  }
  joined.invite = plain;
  joined.practice = joined.practice || practice;
  const size_t position = retire(invite.project_key, wake_users);
  SharedMembership membership = make(joined);
  membership->known().expect(invite.current_key);
  history_.save_project(joined);
  const std::scoped_lock lock(mutex_);
  all_.insert(all_.begin() + static_cast<ptrdiff_t>(position), std::move(membership));
}

void Memberships::leave(const PublicKey& key, const std::function<void()>& wake_users) {
  const std::scoped_lock changing(changing_);
  if (!find(key)) return;
  retire(key, wake_users);
  for (HistoryEntry& entry : history_.unsettled(key)) {
    entry.outcome = UnitOutcome::returned;
    entry.reason = translate("work", "You left the project.").text();
    entry.signed_unit.clear();
    history_.update(entry);
  }
  // The files are deleted first, since a project that is still listed can be left again.
  std::error_code error;
  std::filesystem::remove(home_.record_of(key), error);
  std::filesystem::remove_all(home_.cache_of(key), error);
  history_.leave_project(key);
  if (error) fail("Cannot delete {}: {}.", home_.cache_of(key).string(), error.message());
}

size_t Memberships::retire(const PublicKey& key, const std::function<void()>& wake_users) {
  std::unique_lock lock(mutex_);
  const auto found = std::ranges::find(all_, key, &Membership::key);
  const size_t position = found - all_.begin();
  if (found == all_.end()) return position;
  const SharedMembership membership = std::move(*found);
  all_.erase(found);
  lock.unlock();
  membership->retire();
  wake_users();
  while (membership.use_count() > 1) sleep_for(0.005);
  return position;
}

}  // namespace lullwork
