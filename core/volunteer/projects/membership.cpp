#include "core/volunteer/projects/membership.h"

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/base/text/translation.h"
#include "core/volunteer/projects/project_client.h"

namespace lullwork {
namespace {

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
std::vector<HistoryEntry> intact_unsettled_units(History& history, const PublicKey& project) {
  std::vector<HistoryEntry> intact;
  for (HistoryEntry& entry : history.unsettled(project)) {
    if (!entry.result.empty() && !is_readable([&] { open_result(entry.result, project); })) {
      entry.result.clear();
      entry.outcome = UnitOutcome::training;
      history.update(entry);
    }
    if (is_readable([&] { open_unit(entry.signed_unit, signer_of(entry.signed_unit)); })) {
      intact.push_back(std::move(entry));
      continue;
    }
    entry.outcome = UnitOutcome::interrupted;
    entry.reason = translate("work", "The unit's record was damaged on this PC's disk.").text();
    entry.signed_unit.clear();
    history.update(entry);
  }
  return intact;
}

}  // namespace

Membership::Membership(const JoinedProject& joined, const Home& home, History& history)
    : invite_(joined.invite),
      is_practice_(joined.practice),
      history_(history),
      cache_(home.cache_of(key())),
      known_(std::make_shared<KnownProject>(invite_, home.record_of(key()))),
      view_{.joined = joined},
      unadopted_units_(intact_unsettled_units(history, key())) {
  std::set<int64_t> units;
  std::set<Hash> results;
  for (const HistoryEntry& entry : unadopted_units_) {
    units.insert(entry.unit);
    if (entry.result.empty()) continue;
    for (const auto& [name, blob] : open_result(entry.result, key()).message.blobs) results.insert(blob.hash);
  }
  cache_.clean_up(units, results);
  refresh_totals();
}

ProjectClient Membership::client(const TransportFactory& make_transport, std::stop_token stop) const {
  return {invite_, is_practice_ ? TransportFactory(curl_transport) : make_transport, std::move(stop), known_};
}

JoinedProject Membership::joined() const {
  const std::scoped_lock lock(mutex_);
  return view_.joined;
}

ProjectView Membership::view() const {
  const std::scoped_lock lock(mutex_);
  ProjectView view = view_;
  view.problem = why_not_admitted_;
  if (!problems_.empty()) std::tie(view.problem, view.problem_summary) = problems_.begin()->second;
  // The link names the current key, for whoever it is passed on to.
  if (const PublicKey current = known_->key(); current != key()) view.joined.invite.current_key = current;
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

void Membership::record_status(const ProjectStatus& status) {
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

void Membership::record_open_round(int64_t round) {
  const std::scoped_lock lock(mutex_);
  if (std::optional<ProjectStatus>& status = view_.status; status && round <= status->rounds)
    status->round = std::max(status->round, round - 1);
}

void Membership::record_icon(const std::string& icon) {
  const std::scoped_lock lock(mutex_);
  view_.icon = icon.empty() ? nullptr : std::make_shared<const std::string>(icon);
}

void Membership::record_leaderboard(const Leaderboard& leaderboard) {
  const std::scoped_lock lock(mutex_);
  view_.leaderboard = leaderboard;
}

void Membership::record_standing(Standing standing) {
  const std::scoped_lock lock(mutex_);
  view_.standing = standing;
}

void Membership::record_unreachable(const std::string& why) {
  const std::scoped_lock lock(mutex_);
  view_.unreachable = why;
}

void Membership::refresh_totals() {
  const std::scoped_lock saving(saving_);
  std::vector<int64_t> rounds = history_.earning_rounds(key());
  const int64_t earned = history_.earned_tokens(key());
  const int64_t unsettled = std::ssize(history_.unsettled(key()));
  const int64_t pending = history_.count({.project = key(), .outcome = UnitOutcome::pending});
  const int64_t bytes = cache_.disk_bytes();
  const std::scoped_lock lock(mutex_);
  view_.own_rounds = std::move(rounds);
  view_.earned_tokens = earned;
  view_.unsettled_units = unsettled;
  view_.pending_units = pending;
  view_.disk_bytes = bytes;
}

void Membership::drop_inputs() {
  cache_.drop_inputs();
  refresh_totals();
}

std::string Membership::problem_of(const std::string& device_key) const {
  const std::scoped_lock lock(mutex_);
  const auto found = problems_.find(device_key);
  return found == problems_.end() ? why_not_admitted_ : found->second.first;
}

void Membership::set_problem(const std::string& device_key, const std::string& problem, const std::string& summary) {
  const std::scoped_lock lock(mutex_);
  problems_[device_key] = {problem, summary};
}

void Membership::clear_problems() {
  const std::scoped_lock lock(mutex_);
  problems_.clear();
  why_not_admitted_.clear();
}

bool Membership::redeem_invite(ProjectClient& client, const SigningKey& identity) {
  const std::string secret = joined().secret;
  if (secret.empty()) return true;
  // Whatever the answer is, the user may have joined with a newer link meanwhile, so the secret is compared again.
  try {
    client.redeem(identity, secret);
  } catch (const NotAdmitted& refusal) {
    const std::scoped_lock lock(mutex_);
    if (view_.joined.secret == secret) why_not_admitted_ = refusal.what();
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

void Membership::record_not_admitted(const std::string& reason) {
  const std::scoped_lock lock(mutex_);
  why_not_admitted_ = reason;
}

std::string Membership::why_not_admitted() const {
  const std::scoped_lock lock(mutex_);
  return why_not_admitted_;
}

std::vector<HistoryEntry> Membership::adopt_units(const std::string& device_key) {
  return take_unadopted_units([&](const HistoryEntry& entry) { return entry.device_key == device_key; });
}

std::vector<HistoryEntry> Membership::units_without_device(const std::set<std::string>& device_keys) {
  {
    const std::scoped_lock lock(mutex_);
    for (HistoryEntry& entry : unadopted_units_) {
      if (!entry.result.empty() && !device_keys.empty() && !device_keys.contains(entry.device_key))
        entry.device_key = *device_keys.begin();
    }
  }
  return take_unadopted_units(
      [&](const HistoryEntry& entry) { return entry.result.empty() && !device_keys.contains(entry.device_key); });
}

std::vector<HistoryEntry> Membership::take_unadopted_units(const std::function<bool(const HistoryEntry&)>& wanted) {
  const std::scoped_lock lock(mutex_);
  const auto taken =
      std::ranges::stable_partition(unadopted_units_, [&](const HistoryEntry& entry) { return !wanted(entry); });
  std::vector<HistoryEntry> adopted(taken.begin(), taken.end());
  unadopted_units_.erase(taken.begin(), taken.end());
  return adopted;
}

}  // namespace lullwork
