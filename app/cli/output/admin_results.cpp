#include "app/cli/output/admin_results.h"

#include <nlohmann/json.hpp>

#include "app/cli/output/results.h"
#include "core/base/text/text.h"

namespace lullwork {

void print_controls(const CommonArguments& arguments, const ProjectControls& controls, const std::string& text) {
  const Json document = {{"state", controls.state},
                         {"paused", controls.paused},
                         {"invite_only", controls.invite_only},
                         {"round", controls.round},
                         {"rounds", controls.rounds},
                         {"target_tokens", controls.target_tokens},
                         {"kept_rounds", controls.kept_rounds},
                         {"undone_rounds", controls.undone_rounds}};
  print_result(arguments, document, text);
}

void print_volunteers(const CommonArguments& arguments, const std::vector<VolunteerRecord>& volunteers) {
  Json all = Json::array();
  std::string table;
  const auto add_row = [&](const auto&... cells) {
    const std::string row = formatted("{:<12.12}  {:<24} {:<20} {:>7} {:>15} {:>12} {:>6}  {}", cells...);
    table += formatted("{}\n", trimmed(row));
  };
  add_row("Key", "Name", "Team", "Units", "Earned", "Pending", "Invite", "Standing");
  for (const VolunteerRecord& volunteer : volunteers) {
    all.push_back({{"key", volunteer.key},
                   {"name", volunteer.name},
                   {"team", volunteer.team},
                   {"units", volunteer.units},
                   {"earned_tokens", volunteer.earned_tokens},
                   {"pending_tokens", volunteer.pending_tokens},
                   {"invite", or_null(volunteer.invite)},
                   {"standing", volunteer.standing},
                   {"referee", volunteer.referee},
                   {"name_hidden", volunteer.name_hidden}});
    add_row(
        volunteer.key, volunteer.name, volunteer.team, with_commas(volunteer.units),
        with_commas(volunteer.earned_tokens), with_commas(volunteer.pending_tokens),
        volunteer.invite ? std::to_string(*volunteer.invite) : "",
        (volunteer.referee ? "referee" : name_of(volunteer.standing)) + (volunteer.name_hidden ? ", name hidden" : ""));
  }
  if (volunteers.empty()) table = "There are no volunteers yet.\n";
  print_table(arguments, all, table);
}

}  // namespace lullwork
