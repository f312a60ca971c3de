#include "core/volunteer/work/held_unit.h"

#include "core/base/text/translation.h"

namespace lullwork {

HeldUnit::HeldUnit(VolunteerContext& workshop, Membership& project, const DeviceInfo& device, const std::string& signed_unit)
    : workshop_(workshop), project_(project), unit_(open_unit(signed_unit, signer_of(signed_unit))) {
  save({.project = project.key(),
        .unit = unit_.id,
        .round = unit_.round,
        .device = device.name,
        .tokens = unit_.tokens,
        .started = unix_time(),
        .outcome = outcome::training,
        .signed_unit = signed_unit,
        .device_key = device.key()});
}

HeldUnit::HeldUnit(VolunteerContext& workshop, Membership& project, HistoryEntry entry)
    : workshop_(workshop),
      project_(project),
      entry_(std::move(entry)),
      // Its key was checked when it came, and may have been rotated since.
      unit_(open_unit(entry_.signed_unit, signer_of(entry_.signed_unit))),
      aside_(std::in_place) {}

std::optional<double> HeldUnit::seconds_aside() const {
  return aside_ ? std::optional(aside_->seconds()) : std::nullopt;
}

void HeldUnit::set_aside() {
  if (!aside_) aside_.emplace();
}

void HeldUnit::begin_sitting() {
  ++entry_.sittings;
  workshop_.history.update(entry_);
}

// Training and uploading each have a range of counts to themselves.
int64_t HeldUnit::first_progress_count() const { return ((2 * entry_.sittings) + (is_trained() ? 1 : 0)) << 28; }

void HeldUnit::note_training(double done, double seconds) {
  pick_up();
  done_ = done;
  entry_.seconds += seconds;
}

void HeldUnit::keep_result(const Result& result) {
  pick_up();
  HistoryEntry trained = entry_;
  trained.result = sign(workshop_.identity, project_.key(), result);
  trained.outcome = outcome::uploading;
  save(std::move(trained));
}

void HeldUnit::start_over() {
  const std::string result = entry_.result;
  if (is_trained()) {
    HistoryEntry open = entry_;
    open.result.clear();
    open.outcome = outcome::training;
    save(std::move(open));
  }
  done_ = 0;
  delete_files(result);
}

void HeldUnit::delete_files(const std::string& signed_result) const {
  std::error_code ignored;
  std::filesystem::remove_all(checkpoint().parent_path(), ignored);
  if (signed_result.empty()) return;
  for (const auto& [name, blob] : open_result(signed_result, project_.key()).message.blobs)
    project_.cache().results().remove(blob.hash);
}

void HeldUnit::settle(const SignedReceipt& signed_receipt) {
  const Receipt& receipt = signed_receipt.receipt;
  entry_.receipt = signed_receipt.envelope;
  if (receipt.credit != "earned" && receipt.credit != "pending") return settle(outcome::rejected, "");
  settle(receipt.credit == "earned" ? outcome::accepted : outcome::pending,
         receipt.late ? translate("work", "It came too late for its round, which costs it no credit.").text() : "");
}

void HeldUnit::settle(const char* outcome, const std::string& reason) {
  HistoryEntry settled = entry_;
  settled.outcome = outcome;
  settled.reason = reason;
  settled.signed_unit.clear();
  workshop_.history.update(settled);
  entry_ = std::move(settled);
  workshop_.log(formatted("Unit {}: {}. {}", unit_.id, outcome, reason));
  // Only now, so that a crash cannot leave a result that the history still wants to send without its files.
  delete_files(entry_.result);
  project_.take_stock();
  workshop_.note_history_changed();
  workshop_.ask_for_news.ring();
}

// The history comes first: a result that was sent without being in it would earn credit that it never shows.
void HeldUnit::save(HistoryEntry entry) {
  entry.id == 0 ? workshop_.history.add(entry) : workshop_.history.update(entry);
  entry_ = std::move(entry);
  project_.take_stock();
  workshop_.note_history_changed();
}

}  // namespace lullwork
