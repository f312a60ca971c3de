#include "core/coordinator/trust/settlement.h"

namespace lullwork {
namespace {

// Returns an empty string if the credit is earned. Neither reason counts against the volunteer.
std::string why_void(const CreditTable& credit, const PendingCredit& pending) {
  if (pending.passed) return "";
  if (!pending.doubt.empty()) return pending.doubt + " No replay could confirm it, so it earns nothing.";
  if (pending.late && credit.late_surplus(pending.volunteer) >= 0)
    return "It came late and could not be checked. Such work earns only beside enough units that came in time.";
  return "";
}

}  // namespace

void settle_credit(Ledger& ledger) {
  CreditTable& credit = ledger.credit();
  for (const PendingCredit& pending : credit.due()) {
    if (const std::string reason = why_void(credit, pending); reason.empty()) {
      credit.earn(pending.unit);
    } else {
      credit.void_pending(pending.unit, reason);
    }
  }
}

}  // namespace lullwork
