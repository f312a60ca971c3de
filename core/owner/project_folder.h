// A project on disk: its settings, key, prepared data, blobs and ledger.
#pragma once

#include "core/coordinator/coordinator.h"
#include "core/owner/settings.h"

namespace lullwork {

// What init made from the owner's text. It never changes.
struct PreparedData {
  std::string first_weights;
  Rows training;
  Rows held_out;
};

class ProjectFolder {
 public:
  // Refuses a folder that is no project, or whose fixed settings were edited.
  explicit ProjectFolder(Path folder);

  static bool is_project(const Path& folder);
  static BlobFolder blobs_in(const Path& folder) { return BlobFolder(folder / "blobs"); }
  // Completes a new folder whose blobs are in place.
  static void initialise(const Path& folder, const ProjectSettings& settings, const PreparedData& data);

  const Path& path() const { return folder_; }
  const ProjectSettings& settings() const { return settings_; }
  ProjectSetup setup(Log log) const;

  // Both work whether or not the project is being served.
  ProjectStatus status() const;
  std::string latest_weights() const;
  Path ledger_file() const;
  Path key_file() const;

 private:
  ProjectStatus description() const;
  Workload workload() const { return {settings_.model, settings_.recipe, settings_.volunteers}; }

  Path folder_;
  ProjectSettings settings_;
  PreparedData data_;
};

}  // namespace lullwork
