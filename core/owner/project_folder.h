// A project on disk: its settings, key, prepared data, blobs and ledger.
#pragma once

#include "core/coordinator/coordinator.h"
#include "core/owner/prepared_data.h"

namespace lullwork {

class Tokenizer;

struct KeptRound {
  int64_t round = 0;
  std::string snapshot;
};

class ProjectFolder {
 public:
  // Refuses a folder that is no project, or whose fixed settings were edited.
  explicit ProjectFolder(Path folder);

  static bool is_project(const Path& folder);
  static BlobFolder blobs_in(const Path& folder) { return BlobFolder(folder / "blobs"); }
  static Path tokenizer_in(const Path& folder) { return folder / "tokenizer"; }
  // Completes a new folder whose blobs are in place.
  static void initialise(const Path& folder, const ProjectSettings& settings, const PreparedData& data,
                         const Tokenizer& tokenizer);

  const Path& path() const { return folder_; }
  const ProjectSettings& settings() const { return settings_; }
  const PreparedData& data() const { return data_; }
  // Without a way to show samples, for which the tokenizer must be read.
  Plan plan() const;
  ProjectSetup setup(Log log) const;

  // These work whether or not the project is being served.
  ProjectStatus status() const;
  std::string latest_weights() const;
  // The same as one snapshot, or as several if the model is in stages.
  std::vector<std::string> latest_parts() const;
  // Of a project that trains experts.
  std::vector<std::string> latest_experts() const;
  // Any round so far, rebuilt from the updates where its snapshot is gone. Without one, the latest.
  KeptRound kept_round(std::optional<int64_t> round) const;
  // Refuses a blob that is missing or damaged.
  Path sound_blob(const std::string& hash) const;
  Path ledger_file() const;
  Path key_file() const;
  // The parts of the status that never change.
  ProjectStatus description() const;

 private:
  SampleStyle sample_style() const;
  KeptRound stored_round(const ProjectRecord& record, std::optional<int64_t> round) const;

  Path folder_;
  ProjectSettings settings_;
  PreparedData data_;
};

}  // namespace lullwork
