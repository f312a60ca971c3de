#include "core/volunteer/work/session/session_status.h"

#include <cmath>

namespace lullwork {

WorkStatus SessionStatus::describe(Activity activity, const std::string& sentence) const {
  WorkStatus status{activity, sentence, session_.project->key()};
  if (!units_.empty()) status.unit = units_.front().progress();
  return status;
}

void SessionStatus::show(Activity activity, const std::string& sentence) const {
  session_.device.show(describe(activity, sentence));
}

void SessionStatus::wait(double seconds, Activity activity, const std::string& sentence) {
  wait_ = {seconds, activity, sentence, sentence};
}

void SessionStatus::wait_to_reconnect(double seconds, const std::string& sentence, const std::string& log_line) {
  if (log_line != wait_.log_line) session_.volunteer.log(log_line);
  wait_ = {seconds, Activity::connecting, sentence, log_line};
}

void SessionStatus::wait_while_dormant(double seconds, const std::string& sentence) {
  wait_to_reconnect(seconds, sentence, sentence);
  wait_.ends_with_dormancy = true;
}

void SessionStatus::explain_wait(WaitCause cause, const std::string& details) {
  wait_.cause = cause;
  wait_.details = details;
}

WorkStatus SessionStatus::describe_wait() const {
  WorkStatus status = describe(wait_.activity, wait_.sentence);
  status.wait_cause = wait_.cause;
  status.details = wait_.details;
  if (wait_.seconds > 1) status.retry_time = wait_.unix_start + std::llround(std::ceil(wait_.seconds));
  return status;
}

double SessionStatus::seconds_left() const {
  if (wait_.ends_with_dormancy && !session_.project->known().is_dormant()) return 0;
  return wait_.seconds - wait_.elapsed.seconds();
}

}  // namespace lullwork
