#include "core/runner/trainer.h"

#include <utility>

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/process/this_process.h"
#include "core/base/version.h"
#include "core/jobs/comparison.h"
#include "core/tensors/not_finite.h"

namespace lullwork {
namespace {

// A request to stop takes effect within this time.
constexpr double poll_seconds = 0.02;
// No step of any unit that a server would hand out takes this long.
constexpr double silence_limit_seconds = 600;

const char* program_for(const TrainerDevice& device) {
  return device.api == TrainerDevice::Api::vulkan ? "lullwork-trainer-vulkan" : "lullwork-trainer";
}

// On Windows the trainer with libtorch is a separate download, which has a folder of its own for its libraries. The
// folder names the version, because a trainer of another version may not understand this one's jobs.
Path installed_trainer(const TrainerDevice& device) {
  const Path beside = sibling_program(program_for(device));
  const Path separate = beside.parent_path() / ("cuda-" + this_version()) / beside.filename();
  return size_or_zero(separate) > 0 ? separate : beside;
}

Command trainer_command(const TrainerOptions& options) {
  const TrainerDevice& device = options.device;
  const bool is_vulkan = device.api == TrainerDevice::Api::vulkan;
  const std::string name = is_vulkan ? "vulkan:" + device.uuid : (device.is_cpu() ? "cpu" : "cuda:0");
  Command command{options.program.empty() ? installed_trainer(device) : options.program,
                  {"--device", name, "--pace", formatted("{}", options.pace)},
                  {{"CUDA_VISIBLE_DEVICES", is_vulkan ? "" : device.uuid}}};
  if (options.threads > 0) command.arguments.push_back(formatted("--threads={}", options.threads));
  if (options.background) {
    command.arguments.insert(command.arguments.end(),
                             {"--background", formatted("--memory-share={}", background_memory_share)});
  }
  if (options.check) command.arguments.emplace_back("--check");
  if (!options.precision.empty()) command.arguments.push_back("--precision=" + options.precision);
  if (options.plain) command.arguments.emplace_back("--plain");
  if (options.memory_budget > 0) command.arguments.push_back(formatted("--memory-budget={}", options.memory_budget));
  return command;
}

[[noreturn]] void throw_failure(const TrainerFailed& failed) {
  switch (failed.cause) {
    case TrainerFailed::Cause::diverged:
      throw NotFinite(failed.message);
    case TrainerFailed::Cause::short_of_memory:
      throw ShortOfMemory(failed.message);
    case TrainerFailed::Cause::device_lost:
      throw DeviceLost(failed.message);
    case TrainerFailed::Cause::error:
      break;
  }
  throw Error(failed.message);
}

}  // namespace

TrainerOptions second_replay_options(TrainerOptions options, std::string_view first_precision) {
  options.precision = second_replay_precision(first_precision);
  // A GPU computes another precision with other hardware, which may be faulty, and a faulty second replay would make
  // the honest spread look wide. A CPU uses the same hardware for both.
  options.check = !options.device.is_cpu();
  return options;
}

Trainer::Trainer(const TrainerOptions& options, const std::stop_token& stop)
    : program_name_(program_for(options.device)),
      process_(trainer_command(options)),
      lifetime_(stop),
      kill_on_stop_(stop, [this] { process_.kill(); }),
      pace_(options.pace),
      ready_(std::get<TrainerReady>(next_event(stop))) {}

TrainerDone Trainer::run(const TrainerRequest& request, const std::stop_token& stop, const ProgressCallback& progress,
                         const TokenCallback& on_token) {
  if (!ready_.fault.empty())
    fail("The {} computes wrongly, so it is not used. Its self-test found: {}", ready_.device, ready_.fault);
  // A failed write needs no handling. If the trainer is gone, the next read reports how it ended.
  process_.write_line(encode_request(request));
  while (true) {
    TrainerEvent event = next_event(stop);
    if (auto* done = std::get_if<TrainerDone>(&event)) return std::move(*done);
    if (const auto* const token = std::get_if<TrainerToken>(&event)) {
      if (on_token) on_token(token->id);
      continue;
    }
    const auto& step = std::get<TrainerProgress>(event);
    if (progress) progress(static_cast<double>(step.done) / static_cast<double>(step.total));
  }
}

void Trainer::set_pace(double pace) {
  if (std::exchange(pace_, pace) != pace) process_.write_line(encode_pace(pace));
}

void Trainer::throw_for_exit() {
  if (lifetime_.stop_requested()) throw Stopped();
  const int status = process_.wait(5).value_or(-1);
  if (was_killed(status)) {
    fail<TrainerKilled>("The trainer was ended from outside, as happens at a shutdown or when memory runs out.");
  }
  fail<TrainerCrashed>("The trainer ended unexpectedly, with status {}. Check it with {} --self-test.", status,
                       program_name_);
}

TrainerEvent Trainer::next_event(const std::stop_token& stop) {
  const Stopwatch silence;
  while (silence.seconds() < silence_limit_seconds) {
    if (stop.stop_requested()) throw Stopped();
    const std::optional<std::string> line = process_.read_line(poll_seconds);
    // Other lines are notices from libtorch's libraries, or messages that a kill cut short.
    if (line && line->starts_with('{') && line->ends_with('}')) {
      TrainerEvent event = decode_event(*line);
      const auto* const failed = std::get_if<TrainerFailed>(&event);
      if (failed == nullptr) return event;
      throw_failure(*failed);
    }
    if (process_.output_ended()) throw_for_exit();
  }
  fail("The trainer made no progress for {} minutes.", silence_limit_seconds / 60);
}

}  // namespace lullwork
