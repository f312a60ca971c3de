#include "core/volunteer/projects/verdicts.h"

#include <algorithm>

#include "core/base/text/translation.h"

namespace lullwork {
namespace {

// Returns whether the entry has changed.
bool apply(const Verdicts& verdicts, HistoryEntry& entry) {
  const auto verdict = std::ranges::find(verdicts.units, entry.unit, &UnitVerdict::unit);
  if (verdict == verdicts.units.end()) {
    entry.outcome = outcome::rejected;
    entry.reason =
        translate("work", "The project has no record of it. It may have been restored from a backup.").text();
  } else if (verdict->credit == "earned") {
    entry.outcome = outcome::accepted;
  } else if (verdict->credit == "void") {
    entry.outcome = outcome::rejected;
    entry.reason = verdict->reason;
  }
  return entry.outcome != outcome::pending;
}

// An invite-only project shows a former identity's verdicts only if the present one is a member.
std::optional<Verdicts> verdicts_if_shown(ProjectClient& client, const VerdictsWanted& wanted) {
  try {
    return client.verdicts(wanted);
  } catch (const NotAdmitted&) {
    return std::nullopt;
  }
}

}  // namespace

void catch_up_on_verdicts(VolunteerContext& workshop, Membership& project, ProjectClient& client) {
  // By the key that signed each, since the identity may have been replaced since.
  std::map<std::pair<std::string, int64_t>, HistoryEntry> pending;
  for (HistoryEntry& entry : workshop.history.entries({.project = project.key(), .outcome = outcome::pending}))
    pending[{open_result(entry.result, project.key()).volunteer, entry.unit}] = std::move(entry);

  if (!pending.empty()) client.read_as(workshop.identity);
  std::optional<Verdicts> page;
  bool changed = false;
  for (auto& [place, entry] : pending) {
    const auto& [volunteer, unit] = place;
    if (!page || page->volunteer != volunteer ||
        (std::ssize(page->units) == verdicts_in_a_page && unit > page->units.back().unit))
      page = verdicts_if_shown(client, {volunteer, unit});
    if (!page) continue;
    if (volunteer == workshop.identity.public_key()) project.note_standing(page->standing);
    if (!apply(*page, entry)) continue;
    workshop.history.update(entry);
    workshop.log(formatted("Unit {}: {}. {}", unit, entry.outcome, entry.reason));
    changed = true;
  }
  if (!changed) return;
  project.take_stock();
  workshop.note_history_changed();
}

}  // namespace lullwork
