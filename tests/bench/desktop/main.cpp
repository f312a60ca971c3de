// Does the desktop app stay out of a gamer's way? ./run bench desktop [CASE...]
#include "core/base/error.h"
#include "tests/bench/desktop/bench.h"

int main(int argc, char** argv) {
  using namespace lullwork;
  std::optional<DesktopFixture> fixture;
  const auto with_fixture = [&](void (*run)(DesktopFixture&)) {
    return [&fixture, run] {
      if (const std::string absent = missing_program({"Xvfb", "openbox", "xdotool"}); !absent.empty())
        fail("{} is not installed. .ci/run names its Debian package.", absent);
      run(fixture ? *fixture : fixture.emplace());
    };
  };
  return run_cases({{"yield", with_fixture(yield_case)},
                    {"footprint", with_fixture(footprint_case)},
                    {"smoothness", with_fixture(smoothness_case)},
                    {"disk", with_fixture(disk_case)}},
                   {argv + 1, argv + argc});
}
