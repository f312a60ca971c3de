// How well does a crowd train on home connections? ./run bench link [CASE...]
#include <QCoreApplication>
#include <iostream>

#include "core/base/error.h"
#include "tests/bench/link/cases.h"
#include "tests/bench/link/shaped_network.h"
#include "tests/bench/targets.h"

namespace lullwork {
namespace {

// The target of 20 times one card is stated as a share of the time, since a known miss has a ceiling.
void bucket_case() {
  const double speed_up = speed_up_at_home(Relief::bucket, 5);
  known_miss("percent of one card's time, with a bucket", 100 / speed_up, 100.0 / 20, 5.3,
             formatted(" ({:.1f} times one card)", speed_up));
}

}  // namespace
}  // namespace lullwork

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
       {"bucket", bucket_case},
       {"neither", [] { note(formatted("The crowd is {:.1f} times one card.", speed_up_at_home(Relief::none, 2))); }},
       {"8", [] { at_least("8 devices, percent of the time in training", percent_in_training(8, 2), 85); }},
       {"1", [] { note(formatted("1 device trains {:.1f}% of the time.", percent_in_training(1, 1))); }}},
      {argv + 1, argv + argc});
}
