#include "core/volunteer/work/session/unit_queue.h"

#include <utility>

#include "core/base/process/this_process.h"

namespace lullwork {
namespace {

// An error may name a file, and the paths of these two folders often contain the user's name.
std::string without_own_paths(std::string text, const Home& home) {
  for (const auto& [path, name] :
       {std::pair(home.folder(), "HOME"), {sibling_program("lullwork").parent_path(), "PROGRAMS"}}) {
    const std::string folder = std::filesystem::absolute(path).string();
    if (!path.has_relative_path()) continue;
    for (size_t i = text.find(folder); i != std::string::npos; i = text.find(folder, i))
      text.replace(i, folder.size(), name);
  }
  return text;
}

}  // namespace

UnitQueue::UnitQueue(SessionContext& session) : session_(session) {
  for (HistoryEntry& entry : session.project->adopt_units(session.device.info.key())) {
    const auto position = entry.result.empty() ? units_.end() : units_.begin();
    units_.emplace(position, session.volunteer, *session.project, std::move(entry));
  }
}

void UnitQueue::add(const std::string& signed_unit) {
  units_.emplace_back(session_.volunteer, *session_.project, session_.device.info, signed_unit);
}

void UnitQueue::reopen_front() {
  units_.front().start_over();
  units_.splice(units_.end(), units_, units_.begin());
}

void UnitQueue::release_unanswered_request() {
  if (request_in_flight_) release();
}

void UnitQueue::hand_back(UnitOutcome outcome, const std::string& reason) {
  release();
  settle_open_unit(outcome, reason);
}

void UnitQueue::hand_back_failed(UnitOutcome outcome, const std::string& reason, bool not_finite) {
  if (!has_open_unit()) return;
  release(without_own_paths(reason, session_.volunteer.home), not_finite);
  settle_open_unit(outcome, reason);
}

// If the history cannot be written, the unit stays in the queue, and is handed back again later.
void UnitQueue::settle_open_unit(UnitOutcome outcome, const std::string& reason) {
  units_.back().settle(outcome, reason);
  units_.pop_back();
}

void UnitQueue::release(const std::string& failure, bool not_finite) {
  request_in_flight_ = false;
  try {
    session_.client.release(session_.volunteer.identity, {session_.device_alias, failure, not_finite});
  } catch (const Error& error) {
    session_.volunteer.log(formatted("Could not tell the project that this device is leaving. {}", error.what()));
  }
}

}  // namespace lullwork
