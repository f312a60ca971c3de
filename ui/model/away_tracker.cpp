#include "ui/model/away_tracker.h"

#include <utility>

#include "core/volunteer/home.h"

namespace lullwork {

AwayTracker::AwayTracker(VolunteerModel& model) : model_(model) {
  connect(&model, &VolunteerModel::changed, this, [this] {
    if (!model_.running() || !model_.view().ready) return;
    if (!std::exchange(is_loading_, true)) load();
    follow_presence(model_.watched() && !model_.view().user_is_away);
  });
  connect(&model, &VolunteerModel::closing, this, [this] { follow_presence(false); });
}

void AwayTracker::load() {
  const auto loaded = [this](const std::optional<LastSeen>& seen) {
    seen_ = seen.value_or(last_seen_in(model_.view()));
    if (!seen) save(*seen_);
    follow_presence(model_.watched() && !model_.view().user_is_away);
  };
  files_.run(
      this, [home = model_.home()] { return read_last_seen(Home(home).last_seen_file()); }, loaded,
      [](const QString&) {});
}

void AwayTracker::follow_presence(bool is_present) {
  if (!seen_ || std::exchange(is_present_, is_present) == is_present) return;
  const LastSeen now = last_seen_in(model_.view(), *seen_);
  if (is_present) {
    // A short absence in which nothing happened does not take away a summary that is still unread.
    if (changes_between(*seen_, now).empty()) return;
    before_ = *seen_;
    on_return_ = now;
    emit changed();
  } else if (std::exchange(*seen_, now) != now) {
    save(now);
  }
}

// A failure costs one summary, which is not worth a message.
void AwayTracker::save(const LastSeen& seen) {
  files_.run(
      this, [home = model_.home(), seen] { write_last_seen(Home(home).last_seen_file(), seen); }, [] {},
      [](const QString&) {});
}

std::vector<AwayChange> AwayTracker::changes() const {
  std::vector<AwayChange> changes = changes_between(before_, on_return_);
  // A hidden window asks for the leaderboards seldom, so the ranks arrive a moment after the user does.
  const LastSeen now = last_seen_in(model_.view(), on_return_);
  std::erase_if(changes, [&](const AwayChange& change) { return !now.places.contains(change.project); });
  for (AwayChange& change : changes) change.rank = now.places.at(change.project).rank;
  return changes;
}

void AwayTracker::dismiss() {
  before_ = on_return_ = {};
  emit changed();
}

}  // namespace lullwork
