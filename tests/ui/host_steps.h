// These are the steps that the tests of the Host page share.
#pragma once

#include "tests/support/programs.h"
#include "tests/ui/driver.h"

namespace lullwork {

// An Owner has a home, a folder for projects, a small text to train on, and a PC with one GPU.
struct Owner {
  Owner();
  VolunteerOptions options() { return {.home = home, .edges = hardware.edges()}; }
  // Creates a project as the command line would.
  Path make_project() const;

  ScratchFolder scratch;
  Path home = scratch.path() / "home";
  Path projects = scratch.path() / "Zoë 测试 @ x";
  Path tales = scratch.path() / "tales.txt";
  FakePc hardware{1};
};

QString as_qt(const Path& path);
void add_data(Driver& user, const Path& file);
// Fills in the form for a short project on this data.
void fill_in(Driver& user, const Owner& owner, const Path& data);
void open_project(Driver& user, const Path& folder);
// Shows the link in the field of this name, and returns it.
QString shown_link(Driver& user, const QString& field = "hosted_link");
// Returns the invite link.
std::string host_on_a_free_port(Driver& user, const Path& folder);
// Starts `lullwork donate` for the link.
Running donate(const Owner& owner, const std::string& link);
void export_to(Driver& user, const Path& target);

}  // namespace lullwork
