#include "core/volunteer/projects/membership.h"

#include <algorithm>
#include <utility>

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/text/translation.h"
#include "core/volunteer/projects/project_client.h"

namespace lullwork {
namespace {

// Not in the cache, which anybody may empty.
Path record_of(const std::string& key, const Home& home) { return home.folder() / "projects" / (key + ".json"); }

bool is_readable(const std::function<void()>& read) {
  try {
    read();
    return true;
  } catch (const NewerFormat&) {
    throw;
  } catch (const Error&) {
    return false;
  }
}

// SQLite does not notice a flipped bit inside a text, but the signatures do. A unit whose signed result is damaged
// is computed again, and one that is damaged itself is given up.
std::vector<HistoryEntry> sound_units_left(History& history, const std::string& project) {
  std::vector<HistoryEntry> sound;
  for (HistoryEntry& entry : history.unsettled(project)) {
    if (!entry.result.empty() && !is_readable([&] { open_result(entry.result, project); })) {
      entry.result.clear();
      entry.outcome = outcome::training;
      history.update(entry);
    }
    if (is_readable([&] { open_unit(entry.signed_unit, signer_of(entry.signed_unit)); })) {
      sound.push_back(std::move(entry));
      continue;
    }
    entry.outcome = outcome::interrupted;
    entry.reason = translate("work", "Its record was damaged on this PC's disk.").text();
    entry.signed_unit.clear();
    history.update(entry);
  }
  return sound;
}

}  // namespace

Membership::Membership(const JoinedProject& joined, const Home& home, History& history)
    : invite_(joined.invite),
      history_(history),
      cache_(home.cache_of(key())),
      known_(std::make_shared<KnownProject>(invite_, record_of(key(), home))),
      view_{.joined = joined},
      left_behind_(sound_units_left(history, key())) {
  std::set<int64_t> units;
  std::set<std::string> results;
  for (const HistoryEntry& entry : left_behind_) {
    units.insert(entry.unit);
    if (entry.result.empty()) continue;
    for (const auto& [name, blob] : open_result(entry.result, key()).message.blobs) results.insert(blob.hash);
  }
  cache_.tidy(units, results);
  take_stock();
}

ProjectClient Membership::client(const TransportFactory& make_transport, std::stop_token stop) const {
  return {invite_, make_transport, std::move(stop), known_};
}

JoinedProject Membership::joined() const {
  const std::scoped_lock lock(mutex_);
  return view_.joined;
}

ProjectView Membership::view() const {
  const std::scoped_lock lock(mutex_);
  ProjectView view = view_;
  view.problem = problems_.empty() ? why_turned_away_ : problems_.begin()->second;
  // For whoever is passed the link.
  if (const std::string current = known_->key(); current != key()) view.joined.invite.current_key = current;
  return view;
}

int64_t Membership::disk_bytes() const {
  const std::scoped_lock lock(mutex_);
  return view_.disk_bytes;
}

void Membership::change(const std::function<void(JoinedProject&)>& edit) {
  const std::scoped_lock saving(saving_);
  JoinedProject changed = joined();
  edit(changed);
  if (changed == joined()) return;
  history_.save_project(changed);
  const std::scoped_lock lock(mutex_);
  view_.joined = changed;
}

void Membership::note_status(const ProjectStatus& status) {
  {
    const std::scoped_lock lock(mutex_);
    view_.status = status;
    view_.unreachable.clear();
  }
  change([&](JoinedProject& joined) {
    joined.name = status.name;
    joined.finished = status.finished();
  });
}

void Membership::note_leaderboard(const Leaderboard& leaderboard) {
  const std::scoped_lock lock(mutex_);
  view_.leaderboard = leaderboard;
}

void Membership::note_standing(const std::string& standing) {
  const std::scoped_lock lock(mutex_);
  view_.standing = standing;
}

void Membership::note_unreachable(const std::string& why) {
  const std::scoped_lock lock(mutex_);
  view_.unreachable = why;
}

void Membership::take_stock() {
  const std::scoped_lock saving(saving_);
  std::vector<int64_t> rounds = history_.earning_rounds(key());
  const int64_t earned = history_.earned_tokens(key());
  const int64_t unsettled = std::ssize(history_.unsettled(key()));
  const int64_t pending = history_.count({.project = key(), .outcome = outcome::pending});
  const int64_t bytes = cache_.disk_bytes();
  const std::scoped_lock lock(mutex_);
  view_.own_rounds = std::move(rounds);
  view_.earned_tokens = earned;
  view_.unsettled_units = unsettled;
  view_.pending_units = pending;
  view_.disk_bytes = bytes;
}

std::string Membership::problem_of(const std::string& device_key) const {
  const std::scoped_lock lock(mutex_);
  const auto found = problems_.find(device_key);
  return found == problems_.end() ? why_turned_away_ : found->second;
}

void Membership::set_problem(const std::string& device_key, const std::string& problem) {
  const std::scoped_lock lock(mutex_);
  problems_[device_key] = problem;
}

void Membership::clear_problems() {
  const std::scoped_lock lock(mutex_);
  problems_.clear();
  why_turned_away_.clear();
}

bool Membership::redeem_invite(ProjectClient& client, const SigningKey& identity) {
  const std::string secret = joined().secret;
  if (secret.empty()) return true;
  // In both outcomes, a newer link may have been joined meanwhile.
  try {
    client.redeem(identity, secret);
  } catch (const NotAdmitted& refusal) {
    const std::scoped_lock lock(mutex_);
    if (view_.joined.secret == secret) why_turned_away_ = refusal.what();
    return false;
  }
  change([&](JoinedProject& joined) {
    if (joined.secret == secret) joined.secret.clear();
  });
  const std::scoped_lock lock(mutex_);
  redeemed_secret_ = secret;
  return true;
}

bool Membership::redeem_again() {
  std::unique_lock lock(mutex_);
  const std::string secret = std::exchange(redeemed_secret_, {});
  lock.unlock();
  bool has_secret = false;
  change([&](JoinedProject& joined) {
    if (joined.secret.empty()) joined.secret = secret;
    has_secret = !joined.secret.empty();
  });
  return has_secret;
}

void Membership::turn_away(const std::string& reason) {
  const std::scoped_lock lock(mutex_);
  why_turned_away_ = reason;
}

std::string Membership::why_turned_away() const {
  const std::scoped_lock lock(mutex_);
  return why_turned_away_;
}

std::vector<HistoryEntry> Membership::adopt_units(const std::string& device_key) {
  return take_left_behind([&](const HistoryEntry& entry) { return entry.device_key == device_key; });
}

std::vector<HistoryEntry> Membership::units_without_device(const std::set<std::string>& device_keys) {
  {
    const std::scoped_lock lock(mutex_);
    for (HistoryEntry& entry : left_behind_) {
      if (!entry.result.empty() && !device_keys.empty() && !device_keys.contains(entry.device_key))
        entry.device_key = *device_keys.begin();
    }
  }
  return take_left_behind(
      [&](const HistoryEntry& entry) { return entry.result.empty() && !device_keys.contains(entry.device_key); });
}

std::vector<HistoryEntry> Membership::take_left_behind(const std::function<bool(const HistoryEntry&)>& wanted) {
  const std::scoped_lock lock(mutex_);
  const auto taken =
      std::ranges::stable_partition(left_behind_, [&](const HistoryEntry& entry) { return !wanted(entry); });
  std::vector<HistoryEntry> adopted(taken.begin(), taken.end());
  left_behind_.erase(taken.begin(), taken.end());
  return adopted;
}

Memberships::Memberships(const Home& home, History& history) : home_(home), history_(history) {
  for (const JoinedProject& joined : history.joined_projects())
    all_.push_back(std::make_shared<Membership>(joined, home, history));
}

std::vector<SharedMembership> Memberships::all() const {
  const std::scoped_lock lock(mutex_);
  return all_;
}

SharedMembership Memberships::find(const std::string& key) const {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(all_, key, &Membership::key);
  return found == all_.end() ? nullptr : *found;
}

void Memberships::join(const Invite& invite, bool donating, const std::string& name,
                       const std::function<void()>& wake_users) {
  const std::scoped_lock changing(changing_);
  const Invite plain{invite.origin, invite.project_key};
  JoinedProject joined{.invite = plain, .name = name, .secret = invite.secret};
  if (const SharedMembership known = find(invite.project_key)) {
    // Its owner may have given it more to do.
    known->change([&](JoinedProject& again) {
      again.donating = donating;
      again.finished = false;
      if (!invite.secret.empty()) again.secret = invite.secret;
    });
    known->known().expect(invite.current_key);
    known->clear_problems();
    if (known->invite() == plain) return;
    joined = known->joined();
    joined.invite = plain;
  }
  joined.donating = donating;
  const size_t place = retire(invite.project_key, wake_users);
  auto membership = std::make_shared<Membership>(joined, home_, history_);
  membership->known().expect(invite.current_key);
  history_.save_project(joined);
  const std::scoped_lock lock(mutex_);
  all_.insert(all_.begin() + static_cast<ptrdiff_t>(place), std::move(membership));
}

void Memberships::leave(const std::string& key, const std::function<void()>& wake_users) {
  const std::scoped_lock changing(changing_);
  if (!find(key)) return;
  retire(key, wake_users);
  for (HistoryEntry& entry : history_.unsettled(key)) {
    entry.outcome = outcome::returned;
    entry.reason = translate("work", "You left the project.").text();
    entry.signed_unit.clear();
    history_.update(entry);
  }
  // The files first: a project that is still listed can be left again.
  std::error_code error;
  std::filesystem::remove(record_of(key, home_), error);
  std::filesystem::remove_all(home_.cache_of(key), error);
  history_.leave_project(key);
  if (error) fail("Cannot delete {}: {}.", home_.cache_of(key).string(), error.message());
}

size_t Memberships::retire(const std::string& key, const std::function<void()>& wake_users) {
  std::unique_lock lock(mutex_);
  const auto found = std::ranges::find(all_, key, &Membership::key);
  const size_t place = found - all_.begin();
  if (found == all_.end()) return place;
  const SharedMembership membership = std::move(*found);
  all_.erase(found);
  lock.unlock();
  membership->retire();
  wake_users();
  while (membership.use_count() > 1) sleep_for(0.005);
  return place;
}

}  // namespace lullwork
