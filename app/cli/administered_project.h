// What the owner's administration commands share: how they name a project, and where each is declared.
#pragma once

#include "app/cli/command_line.h"
#include "core/owner/admin/administration.h"

namespace lullwork {

struct ProjectArguments : CommonArguments {
  std::string project;
  std::string key_file;
};

void declare_project(CommandOptions& command, ProjectArguments& arguments);
Administration administer(const ProjectArguments& arguments);
void print_controls(const Controls& controls, bool json, const std::string& sentence);
void print_volunteers(const std::vector<Person>& people, bool json);

void add_people_commands(CommandLine& line);
void add_trust_commands(CommandLine& line);

}  // namespace lullwork
