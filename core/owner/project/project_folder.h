// A ProjectFolder is a project on disk: its settings, key, prepared data, blobs and ledger.
#pragma once

#include "core/coordinator/coordinator.h"
#include "core/owner/project/prepared_data.h"
#include "core/owner/project/round_choice.h"

namespace lullwork {

class Tokenizer;

struct KeptRound {
  int64_t round = 0;
  // These are the bytes of one safetensors file.
  std::string snapshot;
  // The project stores the same weights as these blobs.
  std::vector<Hash> parts;
};

class ProjectFolder {
 public:
  // Refuses a folder that is not a project, or whose fixed settings were edited.
  explicit ProjectFolder(Path folder);

  static bool is_project(const Path& folder);
  static BlobFolder blobs_in(const Path& folder) { return BlobFolder(folder / "blobs"); }
  static Path tokenizer_in(const Path& folder) { return folder / "tokenizer"; }
  static Path tensorboard_in(const Path& folder) { return folder / "tensorboard"; }
  static Path settings_in(const Path& folder) { return folder / "project.toml"; }
  static Path prepared_in(const Path& folder) { return folder / "prepared.json"; }
  static Path icon_in(const Path& folder) { return folder / "icon.png"; }
  // Completes a new folder whose blobs are already in place.
  static void initialise(const Path& folder, const ProjectSettings& settings, const PreparedData& data,
                         const Tokenizer& tokenizer);

  const Path& path() const { return folder_; }
  const ProjectSettings& settings() const { return settings_; }
  const PreparedData& data() const { return data_; }
  // Returns true if the project's model is a set of experts, one for each cluster of its data.
  bool has_experts() const { return !data_.clustering.clusters.empty(); }
  // Returns true if the project's result is a data set of answers, and not a model.
  bool stores_answers() const { return !data_.prompt_records.empty() && !settings_.method->traits().trains_weights; }
  // Returns a method that is fit to read the stored state. It cannot show samples, which needs the tokenizer.
  std::unique_ptr<Method> make_method() const { return settings_.method->make(method_config()); }
  MethodConfig method_config() const;
  // Returns all that a server needs. Its method follows later changes to the folder, as LiveMethod says.
  ProjectSetup setup(Log log) const;

  // The functions below work whether or not the project is being served.
  ProjectStatus status() const;
  // Returns the ledger's state, but `stopped` in place of `training` while no process serves the project.
  static ProjectState state_as_seen(const Path& folder, ProjectState state);
  Hash latest_weights() const;
  // Refuses a round that the project has not reached.
  int64_t round_of(const RoundChoice& choice) const;
  // Returns that round's weights as one snapshot, or as several if the model is in stages.
  std::vector<Hash> parts_in(const RoundChoice& choice) const { return weights_of(round_of(choice)); }
  // This form takes a number that round_of() has returned.
  std::vector<Hash> weights_of(int64_t round) const;
  std::vector<Hash> latest_parts() const { return parts_in(LastRound{}); }
  // Returns each expert as it was in that round. The project must have experts.
  std::vector<ExpertPoint> experts_in(const RoundChoice& choice) const;
  // Returns any round so far. If its snapshot is gone or damaged, it is rebuilt from the updates.
  KeptRound kept_round(const RoundChoice& choice) const;
  // Returns the blob's file. Damaged weights are rebuilt in place, and any other missing or damaged blob is refused.
  Path verified_blob(const Hash& hash) const;
  // Returns the blobs that init made and that the project needs throughout, each with a phrase that says what it holds.
  std::map<Hash, std::string> input_blobs() const;
  // Returns the files of the shards that the project trains on.
  std::vector<Path> training_shards() const;
  Path ledger_file() const;
  Path key_file() const;
  // Returns no bytes if the project has no icon, and throws an Error if the file is not a valid one.
  std::string icon() const;
  // Returns the status of the project before it starts.
  ProjectStatus description() const;

 private:
  SampleConfig sample_config() const;
  decltype(ProjectSetup::run_in_server) rollout_grader(const Log& log) const;
  std::optional<RandomStart> random_start() const;
  Workload workload() const { return settings_.method->workload(settings_, data_.model_bytes); }
  std::string snapshot_bytes(const Hash& hash) const;

  Path folder_;
  ProjectSettings settings_;
  PreparedData data_;
};

}  // namespace lullwork
