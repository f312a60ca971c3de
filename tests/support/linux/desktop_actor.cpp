// This program imitates one part of a desktop. Its arguments choose which: "window", "compositor idle|plain" or
// "service NAME". With "guard PROGRAM..." it becomes that program, which then ends with its parent. With any other
// arguments it just waits.
#include "tests/support/linux/desktop_actor.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <iostream>

#include "core/base/error.h"

namespace lullwork {
namespace {

void run_until_parent_ends(char** words) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::execvp(words[0], words);
  fail("Cannot start {}.", words[0]);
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

int main(int count, char** words) {
  try {
    const std::string_view part = count > 1 ? words[1] : "";
    if (part == "window") {
      lullwork::play_window();
    } else if (part == "compositor" && count == 3) {
      lullwork::play_compositor(std::string_view(words[2]) == "idle");
    } else if (part == "service" && count == 3) {
      lullwork::play_service(words[2]);
    } else if (part == "guard" && count > 2) {
      lullwork::run_until_parent_ends(words + 2);
    } else {
      lullwork::wait_for_exec();
    }
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
