#include "core/volunteer/history/history_rescue.h"

#include "core/base/text/translation.h"
#include "core/volunteer/history/history.h"

namespace lullwork {
namespace {

// Checking all of a larger history would delay the start.
constexpr int64_t max_fully_checked_bytes = 32'000'000;

void read_what_a_start_needs(const History& history, const std::vector<JoinedProject>& projects) {
  history.days();
  for (const JoinedProject& project : projects) {
    history.unsettled(project.invite.project_key);
    history.earning_rounds(project.invite.project_key);
  }
}

}  // namespace

std::string rescue_history(const Path& file) {
  std::vector<JoinedProject> projects;
  try {
    const History history(file);
    projects = history.joined_projects();
    size_or_zero(file) <= max_fully_checked_bytes ? history.check_integrity()
                                                  : read_what_a_start_needs(history, projects);
    return "";
  } catch (const DamagedDatabase&) {
    const Path kept = set_database_aside(file);
    History fresh(file);
    for (const JoinedProject& project : projects) fresh.save_project(project);
    const std::string message =
        translate("work",
                  "Your history was damaged, so a new one has begun. The old one is kept as {}. "
                  "Your identity and your credit are safe.")
            .with(kept.string());
    return projects.empty() ? message + " " + translate("work", "Join your projects again.").text() : message;
  }
}

}  // namespace lullwork
