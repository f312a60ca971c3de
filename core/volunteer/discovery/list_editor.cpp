#include "core/volunteer/discovery/list_editor.h"

#include <algorithm>

#include "core/base/files/durable_files.h"
#include "core/base/text/plain_text.h"
#include "core/volunteer/projects/project_client.h"

namespace lullwork {
namespace {

ListedProject ask_for_listing(const Invite& invite, const std::stop_token& stop) {
  ProjectClient client(invite, curl_transport, stop);
  ListedProject project{invite, client.status()};
  if (project.status.invite_only) {
    if (invite.secret.empty())
      fail("{} admits only invited people. Ask its owner for an invite that many may use.", project.status.name);
    client.check_invite();
  }
  project.icon = client.icon(project.status);
  return project;
}

void refresh_listing(ListedProject& project, const Log& log, const std::stop_token& stop) {
  try {
    project = ask_for_listing(project.invite, stop);
  } catch (const Error& error) {
    project.online = false;
    log(formatted("{} is marked as offline. {}", project.status.name, error.what()));
  }
}

void add_to_list(ProjectList& list, const Invite& invite, const Log& log, const std::stop_token& stop) {
  const ListedProject added = ask_for_listing(invite, stop);
  const std::string& name = added.status.name;
  if (reach_of(invite.origin) != Reach::anybody)
    log(formatted("{} is at a private address, so a list at a public address will not show it.", name));
  if (!invite.secret.empty()) log(formatted("Everybody who reads the list can use the invite to {}.", name));
  const auto known = std::ranges::find(list.projects, invite.project_key,
                                       [](const ListedProject& any) { return any.invite.project_key; });
  (known == list.projects.end() ? list.projects.emplace_back() : *known) = added;
}

void remove_from_list(ProjectList& list, const std::string& link_or_name) {
  const PublicKey key =
      link_or_name.find("#key=") != std::string::npos ? parse_invite(link_or_name).project_key : PublicKey();
  const size_t removed = std::erase_if(list.projects, [&](const ListedProject& project) {
    return project.invite.project_key == key || project.status.name == link_or_name;
  });
  if (removed == 0) fail<UsageError>("The list has no such project as \"{}\".", link_or_name);
  if (removed > 1) fail<UsageError>("Several projects are named \"{}\". Give the link of one.", link_or_name);
}

}  // namespace

ProjectList read_project_list(const Path& file) {
  if (!std::filesystem::exists(file)) fail("There is no file {}. Start a list with --name TEXT.", file.string());
  try {
    if (size_or_zero(file) > max_project_list_bytes) fail("It is larger than {}.", as_size(max_project_list_bytes));
    return open_project_list(read_file(file));
  } catch (const Error& error) {
    fail("Cannot use {} as a project list. {}", file.string(), error.what());
  }
}

ProjectList edit_project_list(const Path& file, const Path& key_file, const ListEdits& edits, const Log& log,
                              const std::stop_token& stop) {
  const bool is_new = !std::filesystem::exists(file);
  if (is_new && edits.name.empty())
    fail<UsageError>("There is no file {}. Start a list with --name TEXT.", file.string());
  ProjectList list = is_new ? ProjectList() : read_project_list(file);
  if (list.left_out > 0)
    fail("{} has entries that this Lullwork cannot read, and would lose. Update Lullwork.", file.string());
  const bool makes_key = is_new && !std::filesystem::exists(key_file);
  const SigningKey key = makes_key ? SigningKey::generate() : SigningKey::load(key_file);
  if (!is_new && key.public_key() != list.signer)
    fail("{} was signed with another key than {}. Name that key's file with --key.", file.string(), key_file.string());

  if (!edits.name.empty()) list.name = plain_name(edits.name, max_label_bytes);
  for (const std::string& project : edits.removed) remove_from_list(list, project);
  if (edits.refreshes) {
    for (ListedProject& project : list.projects) refresh_listing(project, log, stop);
  }
  for (const std::string& link : edits.added) add_to_list(list, parse_invite(link), log, stop);
  // Readers refuse an older list, so a clock that was set back must not make one.
  list.published = std::max(unix_time(), list.published + 1);
  const std::string envelope = sign(key, list);
  if (makes_key) {
    key.save(key_file);
    log(formatted("The list's secret key is in {}. Keep a copy of it, and never upload it.", key_file.string()));
  }
  write_file_durably(std::filesystem::absolute(file), envelope + "\n");
  return open_project_list(envelope);
}

}  // namespace lullwork
