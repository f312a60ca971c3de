#include "core/volunteer/history/history_rescue.h"

#include "core/base/text/translation.h"
#include "core/volunteer/history/history.h"

namespace lullwork {
namespace {

// Reading all of a larger one would hold up the start.
constexpr int64_t most_bytes_checked_whole = 32'000'000;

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
    size_or_zero(file) <= most_bytes_checked_whole ? history.check_whole() : read_what_a_start_needs(history, projects);
    return "";
  } catch (const DamagedDatabase&) {
    const Path kept = set_database_aside(file);
    History fresh(file);
    for (const JoinedProject& project : projects) fresh.save_project(project);
    const std::string told = translate("work",
                                       "Your history was damaged, so a new one has begun. The old one is kept as {}. "
                                       "Your identity and your credit are safe.")
                                 .with(kept.string());
    return projects.empty() ? told + " " + translate("work", "Join your projects again.").text() : told;
  }
}

}  // namespace lullwork
