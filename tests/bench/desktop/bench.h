// The cases of ./run bench desktop share this desktop and these helpers.
#pragma once

#include <functional>

#include "core/volunteer/settings/preferences.h"
#include "tests/bench/targets.h"
#include "tests/support/test_desktop.h"
#include "tests/support/test_project.h"

namespace lullwork {

// The desktop has a display, the system and session buses, and a scripted driver with one card.
struct DesktopFixture {
  DesktopFixture();
  Environment environment() const;
  // Returns the command that starts the real app on the CPU.
  Command app(const Path& home, const std::vector<std::string>& more = {}) const;

  ScratchFolder runtime;
  VirtualDisplay display;
  PrivateBus bus;
  NvmlScript driver;
};

// Sets up a home that is past its first run and has joined the project.
void prepare_home(const Path& home, const Invite& invite, const std::function<void(Preferences&)>& change = {});

// Returns settings for the `tiny` model, whose units take many seconds and whose project never finishes.
Overrides endless_tiny();

// Polls every millisecond, and throws after three minutes.
void wait_until(const std::string& what, const std::function<bool()>& done);

double percentile(std::vector<double> values, double fraction);

void yield_case(DesktopFixture& fixture);
void footprint_case(DesktopFixture& fixture);
void smoothness_case(DesktopFixture& fixture);
void disk_case(DesktopFixture& fixture);

}  // namespace lullwork
