#include "core/volunteer/work/session/failure_handler.h"

#include <algorithm>

#include "core/base/text/translation.h"
#include "core/net/retry.h"
#include "core/volunteer/work/session/failure_kind.h"

namespace lullwork {
namespace {

double jittered_seconds(const Backoff& backoff) { return backoff_seconds(backoff.failures) * backoff.multiplier; }

std::string retry_sentence(const std::string& cause) {
  return translate("work", "{} Trying again shortly.").with(cause);
}

}  // namespace

void FailureHandler::recover(const std::exception& error, const Permit& permit) {
  const std::string cause = error.what();
  switch (classify_failure(error)) {
    case FailureKind::stopped:
      session_.device.trainer.end();
      return units_.release_unanswered_request();
    case FailureKind::interrupted:
      return recover_from_interruption(cause);
    case FailureKind::device_lost:
      session_.device.trainer.record_lost_device(cause);
      return recover_from_interruption(cause);
    case FailureKind::short_of_memory:
      return recover_from_shortage(cause, permit);
    case FailureKind::diverged:
      return recover_from_divergence(cause);
    case FailureKind::unreachable:
      units_.set_request_in_flight(false);
      return wait_for_network(cause, offline_sentence());
    case FailureKind::network:
      units_.set_request_in_flight(false);
      return wait_for_network(cause);
    case FailureKind::wrong_server:
      // If the project has answered before, the wrong server is more likely a network's login page.
      return session_.project->joined().name.empty() ? give_up(cause) : wait_for_network(cause);
    case FailureKind::not_admitted:
      return recover_from_non_admission(dynamic_cast<const NotAdmitted&>(error));
    case FailureKind::refused:
      units_.set_request_in_flight(false);
      // If no unit is open, the refusal is not about this device's work.
      return units_.has_open_unit() ? recover_from_error(cause) : wait_for_network(cause);
    case FailureKind::fatal:
      return give_up(cause);
    case FailureKind::other:
      return recover_from_error(cause);
  }
}

std::string FailureHandler::offline_sentence() const {
  const std::string name = session_.project->joined().name;
  if (name.empty()) return translate("work", "The new project is offline.").text();
  return (units_.has_result() ? translate("work", "{} is offline. Your work is saved.")
                              : translate("work", "{} is offline."))
      .with(name);
}

// The cause goes to the log and into the details. Without a `sentence`, the user reads a general one.
void FailureHandler::wait_for_network(const std::string& cause, const std::string& sentence) {
  KnownProject& known = session_.project->known();
  const double seconds = std::max(jittered_seconds(retries_.record_network_failure()), known.seconds_to_wait());
  requester_.forget_empty_answers();
  known.record_silence();
  if (!known.is_dormant()) {
    const std::string general = translate("work", "Lullwork cannot get through to {}.").with(session_.project_name());
    status_.wait_to_reconnect(seconds, sentence.empty() ? general : sentence, retry_sentence(cause));
    return status_.explain_wait(WaitCause::offline, cause);
  }
  status_.wait_while_dormant(
      max_backoff_multiplier * seconds,
      translate("work", "{} has not answered for a day, and is dormant. Training resumes when it answers again.")
          .with(session_.project_name()));
  status_.explain_wait(WaitCause::offline, cause);
  if (units_.has_open_unit()) return;
  fetcher_.free_memory();
  session_.project->drop_inputs();
}

void FailureHandler::recover_from_error(const std::string& cause) {
  session_.device.trainer.end();
  units_.hand_back_failed(UnitOutcome::failed, cause);
  retry_or_give_up(cause);
}

// A run that has diverged gives every device numbers that are not finite. Its server pauses and its owner rolls it
// back, so divergence is no reason to give up. A faulty card can give such numbers too, which the self-test detects.
void FailureHandler::recover_from_divergence(const std::string& cause) {
  session_.device.trainer.end();
  units_.hand_back_failed(UnitOutcome::failed, cause, /*not_finite=*/true);
  if (retries_.record_divergence()) session_.device.trainer.require_self_test();
  recover_from_interruption(cause);
}

void FailureHandler::recover_from_interruption(const std::string& cause) {
  session_.device.trainer.end();
  retry_after(retries_.record_interruption(), cause);
}

void FailureHandler::recover_from_shortage(const std::string& cause, const Permit& permit) {
  session_.device.trainer.end();
  const int64_t spare = spare_gpu_memory(session_.device.info, permit.decision.memory_budget);
  const double multiplier = shortage_.record(spare, units_.has_open_unit(), age_.seconds());
  units_.hand_back_failed(UnitOutcome::returned, cause);
  // Measuring the speed again shows whether the model fits, before another unit is leased.
  speed_.reset();
  status_.wait(multiplier * session_.volunteer.options.memory_wait_seconds, Activity::paused,
               translate("work", "Waiting for free memory on the {}.").with(session_.device.info.name));
  status_.explain_wait(WaitCause::other, cause);
}

void FailureHandler::recover_from_non_admission(const NotAdmitted& refusal) {
  units_.set_request_in_flight(false);
  // Redeeming the invite again counts as a failure, so that no server can make the device repeat it for ever.
  if (refusal.invite_would_help() && session_.project->redeem_again())
    return retry_or_give_up(translate("work", "The project asks for the invite again.").text());
  session_.device.trainer.end();
  session_.volunteer.log(refusal.what());
  session_.project->record_not_admitted(refusal.what());
}

void FailureHandler::retry_or_give_up(const std::string& cause) {
  session_.device.trainer.end();
  if (const std::optional<Backoff> backoff = retries_.record_error()) return retry_after(*backoff, cause);
  const std::string summary = translate("work", "Stopped after {} failures in a row.").with(RetryPolicy::max_errors);
  give_up(summary + " " + cause, summary);
}

void FailureHandler::retry_after(const Backoff& backoff, const std::string& cause) {
  session_.volunteer.log(retry_sentence(cause));
  status_.wait(jittered_seconds(backoff), Activity::waiting,
               translate("work", "The work for {} was interrupted.").with(session_.project_name()));
  status_.explain_wait(WaitCause::other, cause);
}

void FailureHandler::give_up(const std::string& problem, const std::string& summary) {
  session_.device.trainer.end();
  retries_.forget_errors();
  units_.hand_back_failed(UnitOutcome::failed, problem);
  units_.release_unanswered_request();
  session_.volunteer.log(problem);
  session_.project->set_problem(session_.device.info.key(), problem, summary);
}

void FailureHandler::record_finished_work() {
  retries_.record_finished_work();
  shortage_ = {};
  session_.device.trainer.record_finished_work();
}

bool FailureHandler::is_short_of_memory(const Permit& permit) const {
  return shortage_.forbids_lease(spare_gpu_memory(session_.device.info, permit.decision.memory_budget), age_.seconds());
}

}  // namespace lullwork
