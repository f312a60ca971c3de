#include "core/protocol/project_list.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/binary.h"
#include "core/base/text/plain_text.h"
#include "core/crypto/base64.h"
#include "core/net/url.h"
#include "core/protocol/icon.h"
#include "core/protocol/messages/payloads.h"

namespace lullwork {
namespace {

constexpr size_t max_list_url_bytes = 900;

ListedProject listed_project_from_json(const Json& json, Reach reach) {
  ListedProject project{parse_invite(text_field(json, "link", 1000)),
                        listed_part_of(status_from_json(object_field(json, "status"))),
                        from_base64(text_field(json, "icon", 2 * max_icon_bytes)), bool_field(json, "online")};
  if (!project.icon.empty()) require_icon(project.icon);
  if (reach_of(project.invite.origin) < reach) fail("The project is at a private address.");
  project.invite.least_reach = reach;
  return project;
}

}  // namespace

ListAddress parse_list_address(std::string_view text) {
  text = trimmed(text);
  ListAddress address{std::string(text.substr(0, text.find('#')))};
  // Build tools and chat programs may write the # as its percent code.
  for (const std::string_view marker : {"#key=", "%23key="}) {
    const size_t mark = text.find(marker);
    if (mark == std::string_view::npos) continue;
    address = {std::string(text.substr(0, mark)), PublicKey(lower_case(text.substr(mark + marker.size())))};
    if (!is_hex(address.key.hex(), 32))
      fail("The key in the list's address must have 64 digits. Copy the whole address.");
  }
  const Url url(address.url);
  if (url.origin().empty() || address.url.size() > max_list_url_bytes)
    fail("That is not the address of a project list. One begins with https://.");
  if (url.scheme() == "http" && address.key.empty())
    fail("A list at an http:// address needs its key after #key=, since anybody on the way could replace it.");
  return address;
}

ProjectStatus listed_part_of(const ProjectStatus& status) {
  ProjectStatus stranger = status;
  stranger.invite_only = true;
  ProjectStatus listed = public_part_of(stranger);
  listed.invite_only = status.invite_only;
  return listed;
}

std::string sign(const SigningKey& keeper, const ProjectList& list) {
  if (list.projects.size() > max_listed_projects) fail("A list can hold {} projects at most.", max_listed_projects);
  Json projects = Json::array();
  for (const ListedProject& project : list.projects) {
    projects.push_back({{"link", project.invite.link()},
                        {"status", status_to_json(listed_part_of(project.status))},
                        {"icon", to_base64(project.icon)},
                        {"online", project.online}});
  }
  std::string envelope = sign_envelope(keeper, "directory", keeper.public_key(),
                                       {{"name", list.name}, {"published", list.published}, {"projects", projects}});
  if (std::ssize(envelope) > max_project_list_bytes)
    fail("A list may take {} at most. Remove a project with a large icon.", as_size(max_project_list_bytes));
  return envelope;
}

ProjectList open_project_list(std::string_view envelope, Reach reach) {
  const PublicKey signer(text_field(parse_json_object(envelope, "project list"), "key"));
  const Json json = open_from_project(envelope, "directory", signer);
  ProjectList list{.name = plain_name(text_field(json, "name", max_label_bytes), max_label_bytes),
                   .published = integer_field(json, "published"),
                   .signer = signer};
  for (const Json& entry : array_field(json, "projects", max_listed_projects)) {
    try {
      ListedProject project = listed_project_from_json(entry, reach);
      const auto key_of = [](const ListedProject& any) { return any.invite.project_key; };
      if (std::ranges::count(list.projects, key_of(project), key_of) == 0) list.projects.push_back(std::move(project));
    } catch (const Error&) {
      ++list.left_out;
    }
  }
  return list;
}

}  // namespace lullwork
