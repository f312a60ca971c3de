#include "app/trainer/self_test_report.h"

#include <cmath>
#include <iostream>

#include "app/trainer/back_ends.h"
#include "core/base/version.h"
#include "core/engine/self_test/self_test.h"

namespace lullwork {
namespace {

bool print_checks(const std::vector<SelfTestCheck>& checks) {
  for (const SelfTestCheck& check : checks) {
    std::cout << formatted("    {:<44} off by {:.1e} (limit {:.1e})  {}\n", check.what, check.difference, check.limit,
                           check.passed() ? "ok" : "FAILED");
    if (!check.complaint.empty()) std::cout << "      " << check.complaint << '\n';
  }
  return first_failure(checks).empty();
}

bool print_device(const Device& device) {
  const bool uses_tf32 = device.has_tf32 && device.precision == Precision::fp32;
  std::cout << formatted("{} ({}) in {}{}\n", device.name, device.details, name_of(device.precision),
                         uses_tf32 ? ", with TF32" : "")
            << std::flush;
  const Readiness& readiness = device.backend->prepare(device.compute_type());
  if (!readiness.checks.empty()) std::cout << "  Each kernel, against known answers. One that fails is not used.\n";
  bool passed = print_checks(readiness.checks);
  for (const std::string& sentence : {readiness.choice, readiness.fallback}) {
    if (!sentence.empty()) std::cout << "  " << sentence << '\n';
  }
  verified_backend(device);
  std::cout << "  Whole models, against the CPU in fp32.\n" << std::flush;
  passed = print_checks(compare_with_cpu(device, open_comparison_cpu())) && passed;
  for (const SelfTestSpeed& speed : measure_speeds(device)) {
    std::cout << formatted(
        "  {} tokens a second on a model of {} weights, and {:.0f} ms for each step of its optimisers\n",
        with_commas(std::llround(speed.tokens_per_second)), with_commas(speed.weights), 1000 * speed.optimiser_seconds);
  }
  return passed;
}

}  // namespace

Device open_comparison_cpu() { return open_device("cpu", {.precision = Precision::fp32, .plain = true}); }

bool print_self_test(const std::vector<std::string>& names, const std::function<Device(const std::string&)>& open) {
  std::cout << formatted("lullwork-trainer {}, {}\n", this_version(), describe_back_ends());
  bool passed = true;
  for (const std::string& name : names) {
    try {
      passed = print_device(open(name)) && passed;
    } catch (const UsageError&) {
      throw;
    } catch (const std::exception& error) {
      std::cout << formatted("  {} FAILED: {}\n", name, error.what());
      passed = false;
    }
  }
  std::cout << (passed ? "The self-test passed.\n" : "The self-test FAILED.\n");
  return passed;
}

}  // namespace lullwork
