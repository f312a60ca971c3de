// invite, invites, metrics-token, volunteers and teams.
#include <charconv>
#include <iostream>
#include <nlohmann/json.hpp>

#include "app/cli/administered_project.h"
#include "app/cli/manual.h"
#include "app/cli/project_status.h"
#include "core/base/clock.h"
#include "core/base/json.h"
#include "core/net/reach.h"
#include "core/owner/admin/people_csv.h"
#include "core/owner/project/project_folder.h"
#include "core/protocol/invite_message.h"
#include "core/server/guards/read_gate.h"

namespace lullwork {
namespace {

constexpr std::string_view what_stays_public =
    "Strangers now see only its name, progress and leaderboard. What a mirror or a static page has copied before is "
    "out of its reach: empty the mirror, and run lullwork page again.\n";

struct TokenArguments : CommonArguments {
  std::string folder;
};

struct InviteArguments : ProjectArguments {
  InviteTerms terms;
  std::optional<std::string> expires;
  std::string public_url;
};

struct InvitesArguments : ProjectArguments {
  std::optional<int64_t> revoke;
  std::string admission;
};

struct VolunteersArguments : ProjectArguments {
  std::vector<std::pair<Person (Administration::*)(const std::string&), std::string>> changes;
  std::string csv;
};

int64_t seconds_in(const std::string& duration) {
  const std::map<std::string, int64_t> units = {{"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}, {"w", 604800}};
  int32_t count = 0;
  const char* const end = duration.data() + duration.size();
  const auto [rest, error] = std::from_chars(duration.data(), end, count);
  const auto unit = units.find(lower_case(trimmed({rest, end})));
  if (error != std::errc() || unit == units.end())
    fail<UsageError>("\"{}\" is not a duration. Give a whole number and a unit, as in 30m, 12h, 7d or 2w.", duration);
  return count * unit->second;
}

Json or_null(const std::optional<int64_t>& number) { return number ? Json(*number) : Json(); }

Json invite_to_json(const InviteRecord& invite) {
  return {{"id", invite.id},
          {"label", invite.label},
          {"state", invite.state},
          {"created", invite.created},
          {"expires", or_null(invite.expires)},
          {"uses", invite.uses},
          {"max_uses", or_null(invite.max_uses)},
          {"trusted", invite.trusted}};
}

std::string expiry_of(const InviteRecord& invite) {
  if (!invite.expires) return "never";
  const LocalTime time = local_time(*invite.expires);
  return time.day + " " + time.time_of_day;
}

std::string uses_of(const InviteRecord& invite) {
  return with_commas(invite.uses) + (invite.max_uses ? " of " + with_commas(*invite.max_uses) : "");
}

void invite_command(const InviteArguments& arguments) {
  InviteTerms terms = arguments.terms;
  if (arguments.expires) terms.seconds = seconds_in(*arguments.expires);
  try {
    if (!arguments.public_url.empty()) parse_origin(arguments.public_url);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  Administration project = administer(arguments);
  // First, since a link that is not shown is lost.
  const ProjectStatus status = status_of(arguments.project);
  const NewInvite made = project.create_invite(terms, arguments.public_url);
  std::cerr << formatted("Invite {}. Expires: {}. Uses: {}. Its link cannot be shown again.\n", made.record.id,
                         expiry_of(made.record),
                         made.record.max_uses ? with_commas(*made.record.max_uses) : "any number");
  if (made.became_invite_only) {
    std::cerr << "The project is now invite-only, since a limit means nothing while the plain link lets anybody in. "
                 "Those who have already worked stay in. To undo it: lullwork invites PROJECT --admission open\n"
              << what_stays_public;
  } else if (!made.invite_only) {
    std::cerr << "The project is still open to anybody. Whoever has its address can join, read the training data and "
                 "download the weights. To close it: lullwork invites PROJECT --admission invite\n";
  }
  if (const Reach reach = reach_of(made.invite.origin); reach != Reach::anybody) {
    std::cerr << formatted("This link works only on {}. For friends elsewhere, see {}.\n",
                           reach == Reach::this_pc ? "the server's own PC" : "the server's own network",
                           manual_page("hosting"));
  }
  if (where_to_get_the_app(status.about).empty())
    std::cerr << "To tell people where Lullwork is, put that address in app_url in project.toml.\n";
  const std::string message = invite_message(status, made.invite.link());
  Json document = invite_to_json(made.record);
  document["message"] = message;
  document["link"] = made.invite.link();
  document["invite_only"] = made.invite_only;
  document["became_invite_only"] = made.became_invite_only;
  std::cout << (arguments.json ? to_text(document) : message) << '\n';
}

void invites_command(const InvitesArguments& arguments) {
  Administration project = administer(arguments);
  if (arguments.revoke) {
    std::cerr << formatted("Invite {} is revoked. Those whom it has admitted stay in, unless you ban them.\n",
                           project.revoke_invite(*arguments.revoke).id);
  }
  const bool invite_only =
      (arguments.admission.empty() ? project.controls() : project.set_invite_only(arguments.admission == "invite"))
          .invite_only;
  if (arguments.admission == "invite") std::cerr << what_stays_public;
  Json all = Json::array();
  std::string table;
  const auto add_row = [&](const auto&... cells) { table += formatted("{:>4}  {:<8} {:>14}  {:<19}  {}\n", cells...); };
  add_row("Id", "State", "Uses", "Expires", "Label");
  for (const InviteRecord& invite : project.invites()) {
    all.push_back(invite_to_json(invite));
    add_row(invite.id, invite.state == "used_up" ? "used up" : invite.state, uses_of(invite), expiry_of(invite),
            (invite.trusted ? "(grants trust) " : "") + invite.label);
  }
  if (arguments.json) {
    std::cout << to_text({{"invite_only", invite_only}, {"invites", all}}) << '\n';
    return;
  }
  std::cout << (invite_only ? "Admission is by invite only.\n" : "Admission is open to anybody with the plain link.\n")
            << (all.empty() ? "No invites yet. Make one with lullwork invite.\n" : printable(table));
}

void metrics_token_command(const TokenArguments& arguments) {
  const std::string token = metrics_token(SigningKey::load(ProjectFolder(arguments.folder).key_file()));
  std::cout << (arguments.json ? to_text({{"token", token}}) : token) << '\n';
}

}  // namespace

void print_volunteers(const std::vector<Person>& people, bool json) {
  Json all = Json::array();
  std::string table;
  const auto add_row = [&](const auto&... cells) {
    const std::string row = formatted("{:<12.12}  {:<24} {:<20} {:>7} {:>15} {:>12} {:>6}  {}", cells...);
    table += formatted("{}\n", trimmed(row));
  };
  add_row("Key", "Name", "Team", "Units", "Earned", "Pending", "Invite", "Standing");
  for (const Person& person : people) {
    all.push_back({{"key", person.key},
                   {"name", person.name},
                   {"team", person.team},
                   {"units", person.units},
                   {"earned_tokens", person.earned_tokens},
                   {"pending_tokens", person.pending_tokens},
                   {"invite", or_null(person.invite)},
                   {"standing", person.standing},
                   {"referee", person.referee},
                   {"name_hidden", person.name_hidden}});
    add_row(person.key, person.name, person.team, with_commas(person.units), with_commas(person.earned_tokens),
            with_commas(person.pending_tokens), person.invite ? std::to_string(*person.invite) : "",
            (person.referee ? "referee" : person.standing) + (person.name_hidden ? ", name hidden" : ""));
  }
  if (people.empty()) table = "No volunteers yet.\n";
  std::cout << (json ? to_text(all) + "\n" : printable(table));
}

namespace {

void volunteers_command(const VolunteersArguments& arguments) {
  Administration project = administer(arguments);
  std::vector<Person> changed;
  changed.reserve(arguments.changes.size());
  for (const auto& [change, key] : arguments.changes) changed.push_back((project.*change)(key));
  if (arguments.csv.empty()) return print_volunteers(changed.empty() ? project.volunteers() : changed, arguments.json);
  const std::vector<Person> people = project.volunteers();
  write_people_csv(people, arguments.csv);
  std::cout << (arguments.json ? to_text({{"file", arguments.csv}, {"volunteers", people.size()}})
                               : formatted("Wrote {} {} to {}.", with_commas(std::ssize(people)),
                                           people.size() == 1 ? "volunteer" : "volunteers", arguments.csv))
            << '\n';
}

void teams_command(const ProjectArguments& arguments) {
  Json all = Json::array();
  std::string table;
  const auto add_row = [&](const auto&... cells) {
    table += formatted("{:<24} {:>7} {:>7} {:>15} {:>12}\n", cells...);
  };
  add_row("Team", "Members", "Units", "Earned", "Pending");
  for (const Team& team : administer(arguments).teams()) {
    all.push_back({{"name", team.name},
                   {"members", team.members},
                   {"units", team.units},
                   {"earned_tokens", team.earned_tokens},
                   {"pending_tokens", team.pending_tokens}});
    add_row(team.name, with_commas(team.members), with_commas(team.units), with_commas(team.earned_tokens),
            with_commas(team.pending_tokens));
  }
  if (all.empty()) table = "No teams yet. Volunteers choose theirs in their settings.\n";
  std::cout << (arguments.json ? to_text(all) + "\n" : printable(table));
}

void declare_invite(CommandOptions& command, InviteArguments& arguments) {
  declare_project(command, arguments);
  command.each(
      "--expires DURATION", [&arguments](const std::string& duration) { arguments.expires = duration; },
      "As in 30m, 12h, 7d or 2w (default: never)");
  command.number("--uses N", arguments.terms.uses, 1, max_invite_uses, "How many volunteers it admits (default: any)");
  command.flag("--trusted", arguments.terms.trusted, "Whoever redeems it skips probation");
  command.text("--label TEXT", arguments.terms.label, "A note to yourself");
  command.text("--public-url URL", arguments.public_url, "The address to put in the link (default: the one served)");
}

void declare_volunteers(CommandOptions& command, VolunteersArguments& arguments) {
  declare_project(command, arguments);
  const auto add_change = [&](const char* name, Person (Administration::*change)(const std::string&),
                              const char* help) {
    command.each(
        name, [&arguments, change](const std::string& key) { arguments.changes.emplace_back(change, key); }, help);
  };
  add_change("--hide-name KEY", &Administration::hide_name, "Show its key instead of its name, and no team");
  add_change("--show-name KEY", &Administration::show_name, "Undo --hide-name");
  command.text("--csv FILE", arguments.csv, "Write them all to a file for a spreadsheet");
}

}  // namespace

void add_people_commands(CommandLine& line) {
  line.add("invite", "Make an invite to send, which can expire or count its uses",
           "invite poems --expires 7d --uses 20 --label 'Chess club'", invite_command, declare_invite);
  line.add("invites", "List or revoke invites, and choose who may join", "invites poems --revoke 2", invites_command,
           [](CommandOptions& command, InvitesArguments& arguments) {
             declare_project(command, arguments);
             command.number("--revoke ID", arguments.revoke, 1, max_json_integer, "It admits nobody else");
             command.choice("--admission", arguments.admission, {"open", "invite"},
                            "Whether the plain link is enough to join");
           });
  line.add("metrics-token", "Print the token with which Prometheus reads an invite-only project's metrics",
           "metrics-token poems > poems.token", metrics_token_command,
           [](CommandOptions& command, TokenArguments& arguments) {
             command.text("DIR", arguments.folder, "The project folder").required();
           });
  line.add("volunteers", "List a project's volunteers, or hide a name", "volunteers poems --hide-name 3fa9c2d1",
           volunteers_command, declare_volunteers);
  line.add("teams", "List a project's teams", "teams poems", teams_command, declare_project);
}

}  // namespace lullwork
