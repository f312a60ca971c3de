// This is a real volunteer on a PC with COUNT fake GPUs, which train on the CPU: pc_with_gpus LINK HOME COUNT
#include <iostream>

#include "core/volunteer/donation.h"
#include "tests/support/volunteers/fake_pc.h"

int main(int count, char** words) try {
  using namespace lullwork;
  const std::vector<std::string> arguments(words + 1, words + count);
  FakePc pc(std::stoi(arguments.at(2)));
  const VolunteerOptions options{.home = arguments.at(1), .overrides = {.threads = 1, .pace = 1}, .edges = pc.edges()};
  return donate(options, parse_invite(arguments.at(0)), {}) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
