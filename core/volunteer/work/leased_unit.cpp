#include "core/volunteer/work/leased_unit.h"

#include "core/base/text/translation.h"

namespace lullwork {

LeasedUnit::LeasedUnit(VolunteerContext& volunteer, Membership& project, const DeviceInfo& device,
                       const std::string& signed_unit)
    : volunteer_(volunteer), project_(project), unit_(open_unit(signed_unit, signer_of(signed_unit))) {
  save({.project = project.key(),
        .unit = unit_.id,
        .round = unit_.round,
        .device = device.name,
        .tokens = unit_.tokens,
        .started = unix_time(),
        .outcome = UnitOutcome::training,
        .signed_unit = signed_unit,
        .device_key = device.key()});
}

LeasedUnit::LeasedUnit(VolunteerContext& volunteer, Membership& project, HistoryEntry entry)
    : volunteer_(volunteer),
      project_(project),
      entry_(std::move(entry)),
      // The signing key was checked when the unit arrived, and may have been rotated since.
      unit_(open_unit(entry_.signed_unit, signer_of(entry_.signed_unit))),
      suspended_(std::in_place) {}

std::optional<double> LeasedUnit::seconds_suspended() const {
  return suspended_ ? std::optional(suspended_->seconds()) : std::nullopt;
}

void LeasedUnit::suspend() {
  if (!suspended_) suspended_.emplace();
}

void LeasedUnit::begin_resumption() {
  ++entry_.resumptions;
  volunteer_.history.update(entry_);
}

// Training and uploading each have a range of counts to themselves.
int64_t LeasedUnit::first_progress_count() const { return ((2 * entry_.resumptions) + (is_trained() ? 1 : 0)) << 28; }

void LeasedUnit::record_training(double done, double seconds) {
  mark_active();
  done_ = done;
  entry_.seconds += seconds;
}

void LeasedUnit::keep_result(const Result& result) {
  mark_active();
  HistoryEntry trained = entry_;
  trained.result = sign(volunteer_.identity, project_.key(), result);
  trained.outcome = UnitOutcome::uploading;
  save(std::move(trained));
}

void LeasedUnit::start_over() {
  const std::string result = entry_.result;
  if (is_trained()) {
    HistoryEntry open = entry_;
    open.result.clear();
    open.outcome = UnitOutcome::training;
    save(std::move(open));
  }
  done_ = 0;
  delete_files(result);
}

void LeasedUnit::delete_files(const std::string& signed_result) const {
  std::error_code ignored;
  std::filesystem::remove_all(checkpoint().parent_path(), ignored);
  if (signed_result.empty()) return;
  for (const auto& [name, blob] : open_result(signed_result, project_.key()).message.blobs)
    project_.cache().results().remove(blob.hash);
}

void LeasedUnit::settle(const SignedReceipt& signed_receipt) {
  const Receipt& receipt = signed_receipt.receipt;
  entry_.receipt = signed_receipt.envelope;
  const std::string remark =
      receipt.late ? translate("work", "The unit came too late for its round, which does not affect its credit.").text()
                   : "";
  switch (receipt.credit) {
    case CreditState::earned:
      return settle(UnitOutcome::accepted, remark);
    case CreditState::pending:
      return settle(UnitOutcome::pending, remark);
    case CreditState::voided:
    case CreditState::unknown:
      return settle(UnitOutcome::rejected, "");
  }
}

void LeasedUnit::settle(UnitOutcome outcome, const std::string& reason) {
  HistoryEntry settled = entry_;
  settled.outcome = outcome;
  settled.reason = reason;
  settled.signed_unit.clear();
  volunteer_.history.update(settled);
  entry_ = std::move(settled);
  volunteer_.log(formatted("Unit {}: {}. {}", unit_.id, outcome, reason));
  // The files are deleted last, so that a crash cannot leave a result in the history without its files.
  delete_files(entry_.result);
  project_.refresh_totals();
  volunteer_.announce_history_change();
  volunteer_.wake_status_poller.notify();
}

// The history is written first. Otherwise a result could be sent, and earn credit that the history never shows.
void LeasedUnit::save(HistoryEntry entry) {
  entry.id == 0 ? volunteer_.history.add(entry) : volunteer_.history.update(entry);
  entry_ = std::move(entry);
  project_.refresh_totals();
  volunteer_.announce_history_change();
}

}  // namespace lullwork
