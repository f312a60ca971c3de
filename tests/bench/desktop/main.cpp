// Does the desktop app stay out of a gamer's way? ./run bench desktop [CASE...]
#include <algorithm>
#include <iostream>

#include "core/base/error.h"
#include "tests/bench/desktop/bench.h"

namespace lullwork {
namespace {

int run_cases(const std::vector<std::string>& wanted) {
  const std::vector<std::pair<std::string, void (*)(Stage&)>> cases = {
      {"yield", yield_case}, {"footprint", footprint_case}, {"smoothness", smoothness_case}, {"disk", disk_case}};
  for (const std::string& name : wanted) {
    if (std::ranges::none_of(cases, [&](const auto& any) { return any.first == name; }))
      fail<UsageError>("There is no case \"{}\". Choose from: yield, footprint, smoothness, disk.", name);
  }
  if (const std::string absent = missing_program({"Xvfb", "openbox", "xdotool"}); !absent.empty())
    fail("{} is not installed. .ci/run names its Debian package.", absent);
  Stage stage;
  for (const auto& [name, run] : cases) {
    if (!wanted.empty() && std::ranges::find(wanted, name) == wanted.end()) continue;
    std::cout << "\n" << name << '\n';
    run(stage);
  }
  return anything_missed() ? 1 : 0;
}

}  // namespace
}  // namespace lullwork

int main(int argc, char** argv) {
  try {
    return lullwork::run_cases({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return dynamic_cast<const lullwork::UsageError*>(&error) != nullptr ? 2 : 1;
  }
}
