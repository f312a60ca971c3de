// A project on disk: its settings, key, prepared data, blobs and ledger.
#pragma once

#include "core/coordinator/coordinator.h"
#include "core/methods/experts/state.h"
#include "core/owner/project/prepared_data.h"
#include "core/owner/project/round_choice.h"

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
  MethodConfig plan() const;
  ProjectSetup setup(Log log) const;

  // These work whether or not the project is being served.
  ProjectStatus status() const;
  // The ledger's state, but "stopped" in place of "training" while no process serves the project.
  static std::string state_as_seen(const Path& folder, const std::string& state);
  std::string latest_weights() const;
  // Refuses a round that the project has not reached.
  int64_t round_of(const RoundChoice& choice) const;
  // That round's weights as one snapshot, or as several if the model is in stages.
  std::vector<Hash> parts_in(const RoundChoice& choice) const { return parts_at(round_of(choice)); }
  std::vector<Hash> latest_parts() const { return parts_in(LastRound{}); }
  // Each expert in that round, for a project that trains experts.
  std::vector<ExpertPoint> experts_in(const RoundChoice& choice) const;
  // Any round so far, rebuilt from the updates where its snapshot is gone or damaged.
  KeptRound kept_round(const RoundChoice& choice) const;
  // Rebuilds damaged weights in place, and refuses any other blob that is missing or damaged.
  Path sound_blob(const Hash& hash) const;
  // The blobs that init made and that the project needs throughout, each with a phrase that says what it holds.
  std::map<Hash, std::string> input_blobs() const;
  Path ledger_file() const;
  Path key_file() const;
  // The parts of the status that never change.
  ProjectStatus description() const;

 private:
  SampleStyle sample_style() const;
  std::vector<Hash> parts_at(int64_t round) const;
  std::string snapshot_bytes(const Hash& hash) const;

  Path folder_;
  ProjectSettings settings_;
  PreparedData data_;
};

}  // namespace lullwork
