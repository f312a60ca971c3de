#include "core/volunteer/projects/pending_credit.h"

#include <algorithm>

#include "core/base/text/translation.h"

namespace lullwork {
namespace {

// Returns whether the entry has changed.
bool apply_report(const CreditReport& report, HistoryEntry& entry) {
  const auto listed = std::ranges::find(report.units, entry.unit, &UnitCredit::unit);
  if (listed == report.units.end()) {
    entry.outcome = UnitOutcome::rejected;
    entry.reason =
        translate("work", "The project has no record of the unit. It may have been restored from a backup.").text();
    return true;
  }
  switch (listed->credit) {
    case CreditState::earned:
      entry.outcome = UnitOutcome::accepted;
      return true;
    case CreditState::voided:
      entry.outcome = UnitOutcome::rejected;
      entry.reason = listed->reason;
      return true;
    case CreditState::pending:
    case CreditState::unknown:
      break;
  }
  return false;
}

// An invite-only project shows a former identity's credit only if the present identity is a member.
std::optional<CreditReport> report_if_admitted(ProjectClient& client, const CreditQuery& query) {
  try {
    return client.credit_report(query);
  } catch (const NotAdmitted&) {
    return std::nullopt;
  }
}

}  // namespace

void update_pending_credit(VolunteerContext& volunteer, Membership& project, ProjectClient& client) {
  // The units are sorted by the key that signed their results, since the identity may have been replaced since then.
  std::map<std::pair<PublicKey, int64_t>, HistoryEntry> pending;
  for (HistoryEntry& entry : volunteer.history.entries({.project = project.key(), .outcome = UnitOutcome::pending})) {
    const std::pair signer_and_unit(open_result(entry.result, project.key()).volunteer, entry.unit);
    pending[signer_and_unit] = std::move(entry);
  }

  if (!pending.empty()) client.read_as(volunteer.identity);
  std::optional<CreditReport> page;
  bool changed = false;
  for (auto& [signer_and_unit, entry] : pending) {
    const auto& [signer, unit] = signer_and_unit;
    if (!page || page->volunteer != signer ||
        (std::ssize(page->units) == credit_report_size && unit > page->units.back().unit))
      page = report_if_admitted(client, {signer, unit});
    if (!page) continue;
    if (signer == volunteer.identity.public_key()) project.record_standing(page->standing);
    if (!apply_report(*page, entry)) continue;
    volunteer.history.update(entry);
    volunteer.log(formatted("Unit {}: {}. {}", unit, entry.outcome, entry.reason));
    changed = true;
  }
  if (!changed) return;
  project.refresh_totals();
  volunteer.announce_history_change();
}

}  // namespace lullwork
