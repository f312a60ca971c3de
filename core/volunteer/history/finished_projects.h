// FinishedProjects keeps the record of each project that the volunteer has helped to finish. A record needs no server,
// and outlasts the volunteer's leaving the project.
#pragma once

#include <memory>
#include <mutex>

#include "core/base/log.h"
#include "core/protocol/messages/project_messages.h"

namespace lullwork {

struct FinishedProject {
  PublicKey key;
  // This is the last status that the project gave.
  ProjectStatus status;
  // This PC learnt of the end on this local day, which has the form "2026-12-25".
  std::string day;
  // The volunteer has credit for this many tokens.
  int64_t tokens = 0;
  // The rank is zero if it is not known. It is among `ranked` volunteers.
  int64_t rank = 0;
  int64_t ranked = 0;
  // These are the bytes of a PNG file, or none.
  std::string icon;
  bool practice = false;
  // True once the model has been copied, or found too large to copy unasked.
  bool model_is_settled = false;

  // Returns the volunteer's share of all credit. There is none if the server went before it gave its final status.
  std::optional<double> share() const;
};

// Any thread may use this class, and all() never waits for the disk.
class FinishedProjects {
 public:
  // A record that cannot be read is logged, and its file is never overwritten.
  FinishedProjects(Path folder, const Log& log);

  // The records are in the order of their days.
  std::vector<std::shared_ptr<const FinishedProject>> all() const;
  std::shared_ptr<const FinishedProject> find(const PublicKey& key) const;
  // Writes nothing if the record has not changed.
  void save(FinishedProject record);
  void remove(const PublicKey& key);

 private:
  Path file_of(const PublicKey& key) const { return folder_ / (key.hex() + ".json"); }
  void replace(const PublicKey& key, const std::shared_ptr<const FinishedProject>& record);

  Path folder_;
  std::set<Path> unreadable_;
  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<const FinishedProject>> records_;
};

}  // namespace lullwork
