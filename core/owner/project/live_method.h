// A LiveMethod is a project's method, made anew whenever the project's folder changes. So a running server follows the
// owner's changes to the learning rates and to what the project says of itself, and trains on added data. Any thread
// may use it.
#pragma once

#include <mutex>

#include "core/owner/project/project_folder.h"

namespace lullwork {

// Returns true if a running server follows a change to the setting with this key.
bool is_live_setting(std::string_view key);

class LiveMethod : public Method {
 public:
  // The log is told of each change, and of a file that cannot be used. The method then stays as it was.
  LiveMethod(const ProjectFolder& project, MethodConfig config, Log log);

  // This does what ProjectSetup::describe_input says.
  std::string describe_input(const Hash& hash) const;
  About about() const;
  std::string icon() const;

  Decision decide(const std::string& state, const Event& event, double now) const override;
  std::vector<Hash> upcoming_shards(const std::string& state, const Job& job) const override;
  void describe(const std::string& state, ProjectStatus& status) const override;
  bool deltas_agree() const override;
  bool splits_units() const override;
  bool can_be_drafted() const override;
  std::optional<ExpectedAggregation> expected_aggregation(const std::string& state) const override;
  std::vector<Hash> weights_at(const std::string& state, int64_t round) const override;
  std::vector<Hash> stored_answers(const std::string& state) const override;
  StateBlobs blobs_in(const std::string& state) const override;

 private:
  // Some file systems count whole seconds, and so hide a second change that follows at once. A file therefore counts
  // as changed once more when it is no longer recent.
  struct FileStamp {
    std::filesystem::file_time_type written;
    int64_t bytes = 0;
    bool is_recent = false;

    static FileStamp of(const Path& file);
    bool operator==(const FileStamp&) const = default;
  };

  std::shared_ptr<const Method> current() const;
  // These two need the mutex.
  void follow_folder() const;
  void take_changes(const ProjectFolder& project) const;

  Path folder_;
  Log log_;
  mutable std::mutex mutex_;
  // The stamps are unknown at first, since the folder may have changed after `project` was read.
  mutable std::array<FileStamp, 3> stamps_{};
  mutable ProjectSettings settings_;
  mutable std::string icon_;
  mutable MethodConfig config_;
  mutable std::map<Hash, std::string> inputs_;
  mutable std::shared_ptr<const Method> method_;
};

}  // namespace lullwork
