// Does the desktop app stay out of a gamer's way? ./run bench desktop [CASE...]
#include "core/base/error.h"
#include "tests/bench/desktop/bench.h"

int main(int argc, char** argv) {
  using namespace lullwork;
  std::optional<Stage> stage;
  const auto on_stage = [&](void (*run)(Stage&)) {
    return [&stage, run] {
      if (const std::string absent = missing_program({"Xvfb", "openbox", "xdotool"}); !absent.empty())
        fail("{} is not installed. .ci/run names its Debian package.", absent);
      run(stage ? *stage : stage.emplace());
    };
  };
  return run_cases({{"yield", on_stage(yield_case)},
                    {"footprint", on_stage(footprint_case)},
                    {"smoothness", on_stage(smoothness_case)},
                    {"disk", on_stage(disk_case)}},
                   {argv + 1, argv + argc});
}
