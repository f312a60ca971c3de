// A rehearsal runs a project to its end on this PC, with the real server and real volunteer processes.
#pragma once

#include "core/owner/project/project_folder.h"
#include "core/runner/trainer.h"

namespace lullwork {

struct RehearsalOptions {
  // Zero means as many volunteers as the project expects.
  int volunteers = 0;
  std::string device = "auto";
  // If true, one of the volunteers is the desktop app.
  bool window = false;
  TrainerOptions server_trainer;
};

ProjectStatus rehearse(const ProjectFolder& project, const RehearsalOptions& options,
                       const std::function<void(const ProjectStatus&)>& on_status, const std::stop_token& stop);

}  // namespace lullwork
