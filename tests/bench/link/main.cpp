// How well does a crowd train on home connections? ./run bench link [CASE...]
#include <QCoreApplication>
#include <iostream>

#include "core/base/error.h"
#include "tests/bench/link/cases.h"
#include "tests/bench/link/shaped_network.h"
#include "tests/bench/targets.h"

int main(int argc, char** argv) {
  using namespace lullwork;
  try {
    enter_own_network();
  } catch (const Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
  const QCoreApplication application(argc, argv);
  return run_cases(
      {{"sharing", [] { at_least("times one card, with a third sharing", speed_up_at_home(Relief::sharing, 4), 14); }},
       {"bucket", [] { at_least("times one card, with a bucket", speed_up_at_home(Relief::bucket, 5), 20); }},
       {"neither", [] { note(formatted("The crowd is {:.1f} times one card.", speed_up_at_home(Relief::none, 2))); }},
       {"8", [] { at_least("8 devices, percent of the time in training", percent_in_training(8, 2), 85); }},
       {"1", [] { note(formatted("1 device trains {:.1f}% of the time.", percent_in_training(1, 1))); }}},
      {argv + 1, argv + argc});
}
