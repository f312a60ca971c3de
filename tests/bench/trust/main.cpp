// Can cheats hurt the model or earn credit, and are honest volunteers left in peace? ./run bench trust [CASE...]
#include "tests/bench/targets.h"
#include "tests/bench/trust/crowd.h"

int main(int argc, char** argv) {
  using namespace lullwork;
  const auto two_of = [](const VolunteerScript& script) { return [script] { cheat_case({script, script}); }; };
  return run_cases({{"tolerance", tolerance_case},
                    {"zeros", two_of({Cheat::zeros})},
                    {"noise", two_of({Cheat::noise})},
                    {"large", two_of({Cheat::too_large})},
                    {"flipped", two_of({Cheat::flipped})},
                    {"spike", two_of({Cheat::one_huge_weight})},
                    {"copy", two_of({Cheat::copy})},
                    {"update", two_of({Cheat::update_sent_back})},
                    {"data", two_of({Cheat::wrong_data})},
                    {"steps", two_of({Cheat::half_steps})},
                    {"turncoat", two_of({.cheat = Cheat::flipped, .first_cheating_round = 6})},
                    {"quiet-turncoat", two_of({.cheat = Cheat::wrong_data, .first_cheating_round = 6})},
                    {"colluders", two_of({.cheat = Cheat::flipped, .claimed_speed = 4})},
                    {"honest", honest_case}},
                   {argv + 1, argv + argc});
}
