// A project list is a static file, signed by whoever keeps it, that names projects and says what each said of itself.
// All of its text is untrusted.
#pragma once

#include "core/protocol/invite.h"
#include "core/protocol/messages/project_messages.h"

namespace lullwork {

constexpr size_t max_listed_projects = 100;
constexpr int64_t max_project_list_bytes = 8'000'000;

struct ListedProject {
  Invite invite;
  // The status has no curve and no sample. It is as old as the list.
  ProjectStatus status;
  // These are the bytes of a PNG file, or none.
  std::string icon;
  // False if the project did not answer when the list was last refreshed.
  bool online = true;
};

struct ProjectList {
  std::string name;
  // The list was signed at this Unix time. A reader refuses a list that is older than one that it has seen.
  int64_t published = 0;
  std::vector<ListedProject> projects;
  // These two are filled in by the reader. The count is of the entries that it could not use, and has left out.
  PublicKey signer = {};
  int64_t left_out = 0;
};

// A list's address is its URL, which may be followed by "#key=" and its signer's key.
struct ListAddress {
  std::string url;
  // Without a key, a reader trusts the first signer that it meets.
  PublicKey key;
};

// Throws an Error that names the cause. An http:// address must have a key.
ListAddress parse_list_address(std::string_view text);

// Returns the part of a status that a list holds.
ProjectStatus listed_part_of(const ProjectStatus& status);

// Throws an Error if the list is past one of the limits.
std::string sign(const SigningKey& keeper, const ProjectList& list);
// Checks the signature, but not whose it is. Projects at addresses with a narrower reach than `reach` are left out.
ProjectList open_project_list(std::string_view envelope, Reach reach = Reach::this_pc);

}  // namespace lullwork
