// What the cases of ./run bench desktop share: a desktop to run on.
#pragma once

#include <functional>

#include "core/volunteer/settings/preferences.h"
#include "tests/bench/targets.h"
#include "tests/support/test_desktop.h"
#include "tests/support/test_project.h"

namespace lullwork {

// A display, buses, and a scripted driver with one card.
struct Stage {
  Stage();
  Environment environment() const;
  // The real app, on the CPU.
  Command app(const Path& home, const std::vector<std::string>& more = {}) const;

  ScratchFolder runtime;
  VirtualDisplay display;
  PrivateBus bus;
  NvmlScript driver;
};

// A home whose first run is over, and that has joined the project.
void prepare_home(const Path& home, const Invite& invite, const std::function<void(Preferences&)>& change = {});

// The `tiny` model, with units of many seconds and no end in sight.
Overrides endless_tiny();

// Looks every millisecond, and throws if it takes minutes.
void wait_until(const std::string& what, const std::function<bool()>& done);

double percentile(std::vector<double> values, double share);

void yield_case(Stage& stage);
void footprint_case(Stage& stage);
void smoothness_case(Stage& stage);
void disk_case(Stage& stage);

}  // namespace lullwork
