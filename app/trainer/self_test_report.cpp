#include "app/trainer/self_test_report.h"

#include <cmath>
#include <iostream>

#include "core/base/text.h"
#include "core/engine/self_test.h"

namespace lullwork {
namespace {

bool print_device(const Device& device) {
  bool passed = true;
  for (const SelfTestCheck& check : compare_with_cpu(device)) {
    std::cout << formatted("  {:<10} off by {:.1e} (limit {:.0e})  {}\n", check.what, check.difference, check.limit,
                           check.passed() ? "ok" : "FAILED");
    passed = passed && check.passed();
  }
  for (const SelfTestSpeed& speed : measure_speeds(device)) {
    std::cout << formatted("  {} tokens a second on a model of {} weights\n",
                           with_commas(std::llround(speed.tokens_per_second)), with_commas(speed.weights));
  }
  return passed;
}

}  // namespace

bool print_self_test(const std::vector<Device>& devices) {
  std::cout << formatted("lullwork-trainer {}, libtorch {}, built {}\n", LULLWORK_VERSION, libtorch_version(),
                         built_with_cuda() ? "with CUDA" : "for the CPU alone");
  bool passed = true;
  for (const Device& device : devices) {
    std::cout << formatted("{} in {}\n", device.name, name_of(device.precision)) << std::flush;
    try {
      passed = print_device(device) && passed;
    } catch (const std::exception& error) {
      std::cout << "  FAILED: " << error.what() << '\n';
      passed = false;
    }
  }
  std::cout << (passed ? "The self-test passed.\n" : "The self-test FAILED.\n");
  return passed;
}

}  // namespace lullwork
