// The commands `invite`, `invites` and `metrics-token` decide who may join a project or read its metrics.
#include <charconv>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>

#include "app/cli/arguments/project_arguments.h"
#include "app/cli/commands.h"
#include "app/cli/manual.h"
#include "app/cli/output/results.h"
#include "core/net/reach.h"
#include "core/owner/project/project_folder.h"
#include "core/protocol/invite_message.h"
#include "core/server/guards/read_gate.h"

namespace lullwork {
namespace {

constexpr std::string_view earlier_copies_warning =
    "Strangers now see only the project's name, progress and leaderboard. That does not remove what a mirror or a "
    "static page has already copied, so empty the mirror, and run lullwork page again.\n";

enum class AdmissionChoice : uint8_t { open, invite_only };
constexpr auto enum_names(AdmissionChoice /*tag*/) { return std::array{"open", "invite"}; }

struct InviteArguments : ProjectArguments {
  InviteTerms terms;
  std::optional<std::string> expires;
  std::string public_url;
};

struct InvitesArguments : ProjectArguments {
  std::optional<int64_t> revoke;
  std::optional<AdmissionChoice> admission;
};

int64_t parse_duration(const std::string& duration) {
  const std::map<std::string, int64_t> units = {{"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}, {"w", 604800}};
  int32_t count = 0;
  const char* const end = duration.data() + duration.size();
  const auto [rest, error] = std::from_chars(duration.data(), end, count);
  const auto unit = units.find(lower_case(trimmed({rest, end})));
  if (error != std::errc() || unit == units.end())
    fail<UsageError>("\"{}\" is not a duration. Give a whole number and a unit, as in 30m, 12h, 7d or 2w.", duration);
  return count * unit->second;
}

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
  return invite.expires ? local_time_text(*invite.expires) : "never";
}

std::string uses_of(const InviteRecord& invite) {
  return with_commas(invite.uses) + (invite.max_uses ? " of " + with_commas(*invite.max_uses) : "");
}

void invite_command(const InviteArguments& arguments) {
  InviteTerms terms = arguments.terms;
  if (arguments.expires) terms.seconds = parse_duration(*arguments.expires);
  checked_public_url(arguments.public_url);
  Administration project = administer(arguments);
  // The status is read first. If that failed after the invite was made, its link would never be shown.
  const ProjectStatus status = status_of(arguments.project);
  const NewInvite created = project.create_invite(terms, arguments.public_url);
  const InviteRecord& record = created.record;
  std::cerr << formatted(
      "Invite {} {}, and {}. Its link cannot be shown again.\n", record.id,
      record.expires ? "expires on " + local_time_text(*record.expires) : "never expires",
      record.max_uses ? "has a limit of " + with_commas(*record.max_uses) + (*record.max_uses == 1 ? " use" : " uses")
                      : "has no limit on its uses");
  if (created.became_invite_only) {
    std::cerr << "The project is now invite-only, since a limit means nothing while the plain link lets anybody in. "
                 "Those who have already worked stay in. To undo that, run: lullwork invites PROJECT --admission open\n"
              << earlier_copies_warning;
  } else if (!created.invite_only) {
    std::cerr << "The project is still open to anybody. Whoever has its address can join, read the training data and "
                 "download the weights. To close it, run: lullwork invites PROJECT --admission invite\n";
  }
  if (const Reach reach = reach_of(created.invite.origin); reach != Reach::anybody) {
    std::cerr << formatted("This link works only on {}. For friends elsewhere, see {}.\n",
                           reach == Reach::this_pc ? "the server's own PC" : "the server's own network",
                           manual_page("hosting"));
  }
  if (where_to_get_the_app(status.about).empty())
    std::cerr << "To tell people where Lullwork is, put that address in app_url in project.toml.\n";
  const std::string message = invite_message(status, created.invite.link());
  Json document = invite_to_json(record);
  document["message"] = message;
  document["link"] = created.invite.link();
  document["invite_only"] = created.invite_only;
  document["became_invite_only"] = created.became_invite_only;
  print_result(arguments, document, message);
}

void invites_command(const InvitesArguments& arguments) {
  Administration project = administer(arguments);
  if (arguments.revoke) {
    std::cerr << formatted("Invite {} is revoked. Those whom it has admitted stay in, unless you ban them.\n",
                           project.revoke_invite(*arguments.revoke).id);
  }
  const bool closes = arguments.admission == AdmissionChoice::invite_only;
  const bool invite_only = (arguments.admission ? project.set_invite_only(closes) : project.controls()).invite_only;
  if (closes) std::cerr << earlier_copies_warning;
  Json all = Json::array();
  std::string table;
  const auto add_row = [&](const auto&... cells) { table += formatted("{:>4}  {:<8} {:>14}  {:<19}  {}\n", cells...); };
  add_row("Id", "State", "Uses", "Expires", "Label");
  for (const InviteRecord& invite : project.invites()) {
    all.push_back(invite_to_json(invite));
    add_row(invite.id, invite.state == InviteState::used_up ? "used up" : name_of(invite.state), uses_of(invite),
            expiry_of(invite), (invite.trusted ? "(grants trust) " : "") + invite.label);
  }
  if (arguments.json) {
    std::cout << to_text({{"invite_only", invite_only}, {"invites", all}}) << '\n';
    return;
  }
  std::cout << (invite_only ? "Admission is by invite only.\n" : "Admission is open to anybody with the plain link.\n")
            << (all.empty() ? "There are no invites yet. Make one with lullwork invite.\n" : printable(table));
}

void metrics_token_command(const FolderArguments& arguments) {
  const std::string token = metrics_token(SigningKey::load(ProjectFolder(arguments.folder).key_file()));
  print_result(arguments, {{"token", token}}, token);
}

void declare_invite(CommandOptions& command, InviteArguments& arguments) {
  declare_project(command, arguments);
  command.repeatable(
      "--expires DURATION", [&arguments](const std::string& duration) { arguments.expires = duration; },
      "Let the invite expire after this long, as in 30m, 12h, 7d or 2w. By default it never expires.");
  command.number("--uses N", arguments.terms.uses, 1, max_invite_uses,
                 "Admit at most this many volunteers. By default there is no limit.");
  command.flag("--trusted", arguments.terms.trusted, "Let whoever redeems the invite skip probation.");
  command.text("--label TEXT", arguments.terms.label, "Label the invite with a note that only you see.");
  command.text("--public-url URL", arguments.public_url,
               "Put this address in the link. The default is the address at which the project is served.");
}

void declare_invites(CommandOptions& command, InvitesArguments& arguments) {
  declare_project(command, arguments);
  command.number("--revoke ID", arguments.revoke, 1, max_json_integer,
                 "Revoke this invite, so that it admits nobody else.");
  command.choice("--admission", arguments.admission,
                 "Let anybody with the plain link join, or only those with an invite.");
}

}  // namespace

void add_invite_commands(CommandLine& line) {
  line.add("invite", "Make an invite link, which can expire or have a limited number of uses.",
           "invite poems --expires 7d --uses 20 --label 'Chess club'", invite_command, declare_invite);
  line.add("invites", "List or revoke invites, and choose who may join.", "invites poems --revoke 2", invites_command,
           declare_invites);
  line.add("metrics-token", "Print the token with which Prometheus reads an invite-only project's metrics.",
           "metrics-token poems > poems.token", metrics_token_command, declare_folder);
}

}  // namespace lullwork
