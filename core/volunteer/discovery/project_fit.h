// These functions judge whether a listed project suits this PC, and choose one for it. They read only their arguments.
#pragma once

#include "core/volunteer/volunteer_view.h"

namespace lullwork {

struct ProjectFit {
  enum class Kind : uint8_t {
    fits,
    // No device is switched on, and the CPU could do the work.
    needs_cpu,
    // Only the CPU has room for the project, and it would be slow.
    slow,
    unsuitable
  };

  Kind kind = Kind::unsuitable;
  std::string sentence;
};

ProjectFit fit_of(const ProjectStatus& project, const VolunteerView& view);

// Returns true if a joined project other than the practice has work that a device can do, now or once the PC is idle.
bool has_something_to_train(const VolunteerView& view);

// Returns the running project that fits and has the fewest volunteers. It never chooses one of `ever_joined`, so the
// user's leaving a project is final. It returns null if there is none, and otherwise a pointer into the view.
const ListedProject* choose_project_to_help(const VolunteerView& view, const std::set<PublicKey>& ever_joined);

}  // namespace lullwork
