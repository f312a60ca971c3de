// lullwork-trainer is the child process that runs jobs on one device.
#include <CLI/CLI.hpp>
#include <iostream>

#include "app/trainer/back_ends.h"
#include "app/trainer/job_loop.h"
#include "app/trainer/self_test_report.h"
#include "core/base/error.h"
#include "core/base/process/this_process.h"
#include "core/base/version.h"
#include "core/engine/self_test/self_test.h"

namespace lullwork {
namespace {

struct CommandLine {
  std::string device;
  std::string precision = "auto";
  int threads = 0;
  int64_t micro_batch_tokens = 0;
  bool recompute = false;
  DeviceOptions device_options;
  double pace = 1;
  bool background = false;
  bool check = false;
  bool self_test = false;
  bool list_devices = false;
};

Device configured_device(const std::string& name, const CommandLine& options) {
  DeviceOptions device_options = options.device_options;
  for (const Precision precision : {Precision::fp32, Precision::bf16, Precision::fp16}) {
    if (options.precision == name_of(precision)) device_options.precision = precision;
  }
  Device device = open_device(name, device_options);
  device.always_recompute = options.recompute;
  if (options.micro_batch_tokens > 0) device.micro_batch_tokens = options.micro_batch_tokens;
  return device;
}

// A GPU tries its kernels at once, and moves to fp32 if they fail in a precision that the user did not ask for.
TrainerReady get_ready(Device& device, const CommandLine& options) {
  TrainerReady ready{.device = device.name, .built_with_cuda = has_cuda()};
  if (device.is_gpu) {
    const Readiness& first = device.backend->prepare(device.compute_type());
    ready.fault = first.fault;
    ready.fallback = first.fallback;
    if (!first.fault.empty() && options.precision == "auto" && device.precision != Precision::fp32) {
      ready.fallback = formatted("The {} failed its self-test in {} ({}), so it computes in fp32, which is slower.",
                                 device.name, name_of(device.precision), first.fault);
      device.precision = Precision::fp32;
      ready.fault = device.backend->prepare(device.compute_type()).fault;
    }
  }
  if (options.check && ready.fault.empty()) ready.fault = first_self_test_failure(device, open_comparison_cpu());
  ready.precision = name_of(device.precision);
  return ready;
}

void add_options(CLI::App& app, CommandLine& options) {
  app.add_flag("--self-test", options.self_test, "Try every kernel on every device, and print a report");
  app.add_flag("--list-devices", options.list_devices, "Print the Vulkan devices as JSON");
  app.add_option("--device", options.device, "The device to use: cpu, cuda:N in CUDA's numbering, or vulkan:N");
  app.add_option("--precision", options.precision, "The number type of the matrix products")
      ->check(CLI::IsMember({"auto", "fp32", "bf16", "fp16"}));
  CLI::Option* const plain = app.add_flag("--plain", options.device_options.plain,
                                          "Use only libtorch's own operations, or on Vulkan no cooperative matrices");
  app.add_flag("--cooperative", options.device_options.cooperative,
               "Use Vulkan's cooperative matrices even where they are slower")
      ->excludes(plain);
  app.add_flag("--recompute", options.recompute,
               "Recompute activations in the backward pass, even where memory is free");
  app.add_option("--threads", options.threads,
                 "How many CPU threads to use, except for aggregation (default: all cores)")
      ->check(CLI::Range(1, 1024));
  app.add_option("--micro-batch-tokens", options.micro_batch_tokens,
                 "The most tokens that pass through the model at once")
      ->check(CLI::PositiveNumber);
  app.add_option("--pace", options.pace, "The share of the time in which the device computes")
      ->check(CLI::Range(0.01, 1.0));
  app.add_option("--memory-share", options.device_options.memory.share, "The largest share of a GPU's memory to take")
      ->check(CLI::Range(0.001, 1.0));
  app.add_option("--memory-budget", options.device_options.memory.bytes, "The most bytes of a GPU's memory to take")
      ->check(CLI::PositiveNumber);
  app.add_flag("--check", options.check, "Compare the device with the CPU before the first job");
  app.add_flag("--background", options.background, "Run at the lowest priority");
}

int run_trainer(int argc, char** argv) {
  CommandLine options;
  CLI::App app("Runs Lullwork's jobs on one device. Other Lullwork programs start it and speak to it in JSON lines.");
  app.footer("Example:\n  lullwork-trainer --self-test");
  app.set_version_flag("--version", this_version());
  add_options(app, options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  if (options.list_devices) {
    std::cout << encode_vulkan_cards(vulkan_cards()) << '\n';
    return 0;
  }
  if (options.background) lower_priority();
  keep_free_memory();
  set_cpu_threads(options.threads > 0 ? options.threads : usable_cores());
  if (options.self_test) {
    const auto open = [&](const std::string& name) { return configured_device(name, options); };
    return print_self_test(options.device.empty() ? device_names() : std::vector{options.device}, open) ? 0 : 1;
  }
  try {
    Device device = configured_device(options.device.empty() ? "cpu" : options.device, options);
    const TrainerReady ready = get_ready(device, options);
    serve_jobs(device, options.pace, ready);
  } catch (const std::exception&) {
    report_current_exception();
    return 1;
  }
}

}  // namespace
}  // namespace lullwork

int main(int argc, char** argv) {
  try {
    lullwork::prepare_standard_streams();
    return lullwork::run_trainer(argc, argv);
  } catch (const lullwork::UsageError& error) {
    std::cerr << error.what() << '\n';
    return 2;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
