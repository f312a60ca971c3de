// The file hosting.json records what the window hosts, so that invites keep working after a restart.
#pragma once

#include <optional>
#include <vector>

#include "core/owner/host/hosting_config.h"
#include "core/owner/host/project_form.h"

namespace lullwork {

struct HostingState {
  // The most recent project comes first. The flags `open` and `serving` describe that project.
  std::vector<HostingConfig> projects;
  bool open = false;
  bool serving = false;
  // This is the form of a project whose creation has begun but not ended.
  std::optional<ProjectForm> unfinished;
};

// Throws NewerFormat if a later Lullwork wrote the file, and Error if the file is damaged.
HostingState read_hosting_state(const Path& file);
void write_hosting_state(const Path& file, const HostingState& state);

}  // namespace lullwork
