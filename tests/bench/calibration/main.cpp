// This program runs the same units on several devices and precisions, and shows how audits would judge the differences.
#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>
#include <thread>
#include <utility>

#include "core/base/clock.h"
#include "core/storage/stored_job.h"
#include "core/tensors/codecs/delta_codec.h"
#include "tests/bench/calibration/report.h"
#include "tests/bench/calibration/units.h"

namespace lullwork {
namespace {

struct Options {
  std::string text;
  std::string preset = "small";
  double seconds = 420;
  size_t units = 4;
  int64_t steps = 0;
  int64_t rows = 0;
  std::vector<std::string> devices;
};

// A Deadline stops its token when the time is up.
class Deadline {
 public:
  explicit Deadline(double seconds)
      : timer_([this, seconds](const std::stop_token& cancelled) {
          if (sleep_for(seconds, cancelled)) passed_.request_stop();
        }) {}

  std::stop_token token() const { return passed_.get_token(); }

 private:
  std::stop_source passed_;
  std::jthread timer_;
};

TrainerDevice device_named(const std::string& name) {
  if (name == "cpu") return {};
  // CUDA_VISIBLE_DEVICES and the Vulkan trainer both take a number in place of a UUID.
  const std::string number = name.substr(name.find(':') + 1);
  if (name.starts_with("cuda:")) return {TrainerDevice::Api::cuda, number};
  if (name.starts_with("vulkan:")) return {TrainerDevice::Api::vulkan, number};
  fail<UsageError>("There is no device \"{}\". Name cpu, cuda:N or vulkan:N.", name);
}

DeviceResults parse_pair(const std::string& pair) {
  const size_t slash = pair.find('/');
  DeviceResults results{.device = pair.substr(0, slash),
                        .precision = slash == std::string::npos ? "" : pair.substr(slash + 1)};
  device_named(results.device);
  if (results.precision != "fp32" && results.precision != "bf16" && results.precision != "fp16")
    fail<UsageError>("\"{}\" must end in /fp32, /bf16 or /fp16.", pair);
  return results;
}

// One trainer runs at a time, so that each has the whole card. The first that works makes the units.
class Calibration {
 public:
  explicit Calibration(const Options& options)
      : options_(options), series_(find_preset(options.preset), options.text, options.steps, options.rows) {}

  void run(DeviceResults results, double seconds) {
    const Deadline deadline(seconds);
    try {
      Trainer trainer({.device = device_named(results.device), .check = true, .precision = results.precision},
                      deadline.token());
      if (!trainer.ready().fault.empty()) fail("It fails its self-test. {}", trainer.ready().fault);
      results.precision = trainer.ready().precision;
      results.remark = trainer.ready().fallback;
      const bool makes_units = units_.empty();
      for (size_t unit = 0; unit < (makes_units ? options_.units : units_.size()); ++unit) {
        const std::string delta = train(trainer, makes_units ? series_.next_unit() : units_[unit], deadline);
        results.deltas.push_back(fingerprint_of(CodedDelta(delta), secret));
        if (makes_units) add_unit(delta);
      }
    } catch (const Stopped&) {
      results.remark = formatted("Its {:.0f} s ran out after {} units.", seconds, results.deltas.size());
    } catch (const Error& error) {
      results.remark = formatted("{} {}", results.deltas.empty() ? "Skipped." : "Stopped early.", error.what());
    }
    devices_.push_back(std::move(results));
  }

  // The referee trains on other rows, as a cheat might. Only the first unit is tried, since a large one may well
  // cover all of a short text.
  void run_cheat(double seconds) {
    const auto referee = std::ranges::find_if(devices_, [](const auto& each) { return !each.deltas.empty(); });
    if (referee == devices_.end()) return;
    const std::vector<TrainJob> honest_units = std::exchange(units_, {first_unit_on_other_rows_});
    run({.device = referee->device, .precision = referee->precision, .honest = false}, seconds);
    units_ = honest_units;
  }

  Json report() const { return calibration_report(units_, devices_); }

 private:
  static constexpr uint64_t secret = 1;

  std::string train(Trainer& trainer, const TrainJob& job, const Deadline& deadline) const {
    const BlobFolder& blobs = series_.blobs();
    return read_file(blobs.path_of(run_on_blobs(trainer, job, blobs, deadline.token()).blobs.at("delta").hash));
  }

  void add_unit(const std::string& delta) {
    if (units_.empty()) first_unit_on_other_rows_ = series_.next_unit_on_other_rows();
    units_.push_back(series_.next_unit());
    series_.advance(delta);
  }

  const Options& options_;
  UnitSeries series_;
  std::vector<TrainJob> units_;
  TrainJob first_unit_on_other_rows_;
  std::vector<DeviceResults> devices_;
};

int calibrate(const Options& options) {
  const Stopwatch stopwatch;
  std::vector<DeviceResults> devices;
  std::ranges::transform(options.devices, std::back_inserter(devices), parse_pair);
  Calibration calibration(options);
  for (size_t i = 0; i < devices.size(); ++i) {
    std::cerr << formatted("Training on {}.\n", devices[i].name());
    // The cheat's one unit gets half a share. Time that a device does not need goes to those after it.
    calibration.run(devices[i],
                    (options.seconds - stopwatch.seconds()) / (static_cast<double>(devices.size() - i) + 0.5));
  }
  calibration.run_cheat(options.seconds - stopwatch.seconds());

  Json report = calibration.report();
  report["preset"] = options.preset;
  std::cout << calibration_table(report) << to_text(report) << '\n';
  const Json& rows = report["comparisons"];
  if (std::ranges::none_of(rows, [](const Json& row) { return row["honest"] == true; }))
    fail("No two devices finished a unit, so nothing was compared.");
  if (std::ranges::any_of(rows, [](const Json& row) { return row["honest"] == true && row["ruling"] == "different"; }))
    fail("A referee would convict an honest result.");
  return 0;
}

int run_program(int argc, char** argv) {
  Options options;
  CLI::App app("Trains the same units on several devices, and prints what audits find as a table and a line of JSON.");
  app.footer("Example:\n  calibrate_audits --text play.txt cuda:0/bf16 cuda:0/fp32 vulkan:0/fp16");
  app.add_option("--text", options.text, "The text to train on")->required()->check(CLI::ExistingFile);
  app.add_option("--preset", options.preset, "The model")->capture_default_str();
  app.add_option("--seconds", options.seconds, "The time for all devices together")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  app.add_option("--units", options.units, "The most units to train")->check(CLI::Range(1, 20))->capture_default_str();
  app.add_option("--steps", options.steps, "The steps in a unit (default: the recipe's)")->check(CLI::Range(1, 200));
  app.add_option("--rows", options.rows, "The rows in a step (default: the recipe's fewest and its usual, in turn)")
      ->check(CLI::Range(1, 1024));
  app.add_option("devices", options.devices, "DEVICE/PRECISION for each. The first that works is the referee")
      ->required();
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return calibrate(options);
}

}  // namespace
}  // namespace lullwork

int main(int argc, char** argv) {
  try {
    return lullwork::run_program(argc, argv);
  } catch (const lullwork::UsageError& error) {
    std::cerr << error.what() << '\n';
    return 2;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
