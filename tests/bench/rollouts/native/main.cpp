// Runs one case of ./run bench rollouts: bench_rollouts CASE CHAT_MODEL SECOND_MODEL TINY_MODEL QUESTIONS
// TINY_QUESTIONS
#include <iostream>

#include "core/base/error.h"
#include "tests/bench/link/shaped_network.h"
#include "tests/bench/rollouts/native/cases.h"
#include "tests/bench/targets.h"

int main(int argc, char** argv) {
  using namespace lullwork;
  const std::vector<std::string> words(argv + 1, argv + argc);
  try {
    if (words.size() != 6) fail("Start this program through ./run bench rollouts.");
    if (words[0].ends_with("crowd")) enter_own_network();
  } catch (const Error& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
  const BenchInputs inputs{words[1], words[2], words[3], words[4], words[5]};
  return run_cases({{"honest", [&] { honest_case(inputs); }},
                    {"cheats", [&] { cheats_case(inputs); }},
                    {"generate_crowd", [&] { generate_crowd_case(inputs); }},
                    {"grpo_crowd", [&] { grpo_crowd_case(inputs); }}},
                   {words[0]});
}
