// This program imitates one part of a desktop. Its arguments choose which: "window", "compositor idle|plain" or
// "service NAME". With "guard PROGRAM..." it becomes that program, which then ends with its parent. With any other
// arguments it just waits.
#include "tests/support/linux/fake_desktop.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <iostream>

#include "core/base/error.h"

namespace lullwork {
namespace {

void run_until_parent_ends(char** argv) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::execvp(argv[0], argv);
  fail("Cannot start {}.", argv[0]);
}

// Waits for a line that holds a path, a tab and a first argument, and then execs that program.
void wait_for_exec() {
  std::cout << "ready\n" << std::flush;
  std::string path;
  std::string first_argument;
  if (!std::getline(std::cin, path, '\t') || !std::getline(std::cin, first_argument)) return;
  ::execl(path.c_str(), first_argument.c_str(), nullptr);
  fail("Cannot start {}.", path);
}

}  // namespace
}  // namespace lullwork

int main(int argc, char** argv) {
  try {
    const std::string_view mode = argc > 1 ? argv[1] : "";
    if (mode == "window") {
      lullwork::run_fake_window();
    } else if (mode == "compositor" && argc == 3) {
      lullwork::run_fake_compositor(std::string_view(argv[2]) == "idle");
    } else if (mode == "service" && argc == 3) {
      lullwork::run_fake_service(argv[2]);
    } else if (mode == "guard" && argc > 2) {
      lullwork::run_until_parent_ends(argv + 2);
    } else {
      lullwork::wait_for_exec();
    }
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
