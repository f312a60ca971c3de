#include "core/volunteer/work/session/result_sender.h"

#include "core/base/text/translation.h"
#include "core/protocol/refusal.h"

namespace lullwork {

void ResultSender::send_next() {
  const SigningKey& identity = session_.volunteer.identity;
  LeasedUnit& leased = units_.front();
  if (leased.unit().volunteer != identity.public_key())
    return drop_result(UnitOutcome::failed,
                       translate("work", "The unit belongs to an identity that was replaced.").text());
  if (leased.seconds_suspended()) leased.begin_resumption();
  Heartbeat heartbeat(*session_.project, session_.volunteer.transports, identity, leased.unit(),
                      leased.first_progress_count());
  const BytesCallback on_progress = [&](int64_t sent) {
    heartbeat.record_progress();
    status_.show(Activity::uploading,
                 translate("work", "Uploading to {}: {} sent.").with(session_.project_name(), as_size(sent)));
  };
  const auto to_store = [&](const Piece& piece, const Path& file) { return upload_piece(piece, file, on_progress); };
  // While the network is down, the status goes on saying so, and does not flicker with each attempt.
  if (!failures_.is_network_failing())
    status_.show(Activity::uploading, translate("work", "Uploading to {}.").with(session_.project_name()));
  try {
    leased.settle(session_.client.deliver(identity, leased.signed_result(), session_.project->cache().results(),
                                          on_progress, to_store));
  } catch (const DamagedResult& damage) {
    return replace_damaged_result(damage.what());
  } catch (const Refusal& refusal) {
    drop_result(UnitOutcome::rejected, refusal.what());
    throw Error(refusal.what());
  }
  units_.pop_front();
  failures_.record_finished_work();
}

bool ResultSender::upload_piece(const Piece& piece, const Path& file, const BytesCallback& on_progress) {
  // A result from an earlier process may be sent before this one has fetched a manifest.
  try {
    if (session_.manifest.store.empty()) session_.manifest.store = session_.client.manifest().store;
  } catch (const Refusal&) {
    return false;
  }
  const WebAccess web{session_.volunteer.web_options(), [&](int64_t sent, int64_t) { on_progress(sent); },
                      [&](const std::string& line) { session_.volunteer.log(line); }, session_.stop};
  return send_to_store(piece, file, session_.manifest, {web, session_.client.address()});
}

void ResultSender::drop_result(UnitOutcome outcome, const std::string& reason) {
  units_.front().settle(outcome, reason);
  units_.pop_front();
}

void ResultSender::replace_damaged_result(const std::string& cause) {
  // The unit cannot be computed again while another one is open.
  if (units_.has_open_unit()) return drop_result(UnitOutcome::failed, cause);
  units_.reopen_front();
  // The waits grow, so that a failing disk does not make the device repeat one unit without a break.
  failures_.recover_from_interruption(cause);
}

}  // namespace lullwork
