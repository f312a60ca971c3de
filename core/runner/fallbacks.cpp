#include "core/runner/fallbacks.h"

#include "core/base/text/translation.h"

namespace lullwork {
namespace {

// Drops the full stop, because the cause goes between brackets in another sentence.
std::string as_clause(std::string cause) {
  if (cause.ends_with('.')) cause.pop_back();
  return cause;
}

}  // namespace

Fallbacks::Fallbacks(std::string device_name, const std::vector<TrainerDevice>& back_ends)
    : device_name_(std::move(device_name)) {
  for (const TrainerDevice& device : back_ends) {
    modes_.push_back({device});
    if (!device.is_cpu()) modes_.insert(modes_.end(), {{device, true, false}, {device, true, true}});
  }
}

TrainerOptions Fallbacks::applied_to(TrainerOptions options) const {
  const Mode& mode = modes_.at(current_);
  options.device = mode.device;
  options.plain = mode.plain;
  options.precision = mode.fp32 ? "fp32" : "";
  return options;
}

Trainer& Fallbacks::start_tested(const TrainerOptions& options, const StartTrainer& start) {
  while (current_ < modes_.size()) {
    const Mode& mode = modes_[current_];
    bool is_exhausted = false;
    try {
      TrainerOptions checked = applied_to(options);
      checked.check = true;
      Trainer& trainer = start(checked);
      const TrainerReady& ready = trainer.ready();
      if (ready.fault.empty()) return trainer;
      cause_ = as_clause(ready.fault);
      // A Vulkan trainer that has come down to fp32 has tried its plain shaders by itself.
      is_exhausted = ready.precision == "fp32" && (mode.plain || mode.device.api == TrainerDevice::Api::vulkan);
    } catch (const ShortOfMemory&) {
      throw;
    } catch (const TrainerKilled&) {
      throw;
    } catch (const Error& error) {
      if (mode.device.is_cpu()) throw;
      cause_ = as_clause(error.what());
    }
    ++current_;
    while (is_exhausted && current_ < modes_.size() && modes_[current_].device == mode.device) ++current_;
  }
  current_ = 0;
  throw SelfTestFailed(cause_);
}

void Fallbacks::step_down(const std::string& cause) {
  if (current_ + 1 >= modes_.size()) return;
  ++current_;
  cause_ = as_clause(cause);
}

std::string Fallbacks::sentence() const {
  if (current_ == 0) return "";
  const Mode& mode = modes_.at(current_);
  std::vector<std::string> sentences = {
      translate("work", "The {0} failed in a faster mode ({1}).").with(device_name_, cause_)};
  if (mode.device.api != modes_.front().device.api) {
    sentences.push_back(translate("work", "It trains through Vulkan instead of CUDA.").text());
  } else if (mode.device != modes_.front().device) {
    sentences.push_back(translate("work", "It trains through its other Vulkan driver.").text());
  }
  if (mode.fp32) {
    sentences.push_back(translate("work", "It computes in fp32, which is slower.").text());
  } else if (mode.plain) {
    sentences.push_back(translate("work", "It uses plain kernels, which are slower.").text());
  }
  return joined(sentences, " ");
}

}  // namespace lullwork
