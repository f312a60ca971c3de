// These are the arguments with which a command names a project, by its folder or by a link.
#pragma once

#include "app/cli/command_line.h"
#include "core/owner/admin/administration.h"
#include "core/protocol/messages/project_messages.h"

namespace lullwork {

struct FolderArguments : CommonArguments {
  std::string folder;
};

void declare_folder(CommandOptions& command, FolderArguments& arguments);

struct ProjectArguments : CommonArguments {
  // This is a folder or a link.
  std::string project;
  std::string key_file;
};

void declare_project(CommandOptions& command, ProjectArguments& arguments);
// Throws a UsageError for a link without a key, and for a folder with one.
Administration administer(const ProjectArguments& arguments);

// Through a link, an invite-only project shows its full status only to its own key or a member's.
ProjectStatus status_of(const std::string& folder_or_link, const std::string& key_file = "");

// Checks the value of --public-url, and throws a UsageError if it is malformed. An empty value stays empty.
std::string checked_public_url(const std::string& url);

}  // namespace lullwork
