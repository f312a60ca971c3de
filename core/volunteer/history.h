// A volunteer's own record of every unit it took, and of the projects it joined.
#pragma once

#include "core/protocol/invite.h"
#include "core/storage/database.h"

namespace lullwork {

namespace outcome {
constexpr const char* training = "training";
// Finished, and kept until its receipt comes.
constexpr const char* uploading = "uploading";
constexpr const char* accepted = "accepted";
constexpr const char* pending = "pending";
constexpr const char* rejected = "rejected";
constexpr const char* returned = "returned";
constexpr const char* interrupted = "interrupted";
constexpr const char* failed = "failed";
}  // namespace outcome

struct HistoryEntry {
  int64_t id = 0;
  // The project's key.
  std::string project;
  std::string project_name;
  int64_t unit = 0;
  int64_t round = 0;
  std::string device;
  int64_t tokens = 0;
  // Unix time.
  int64_t started = 0;
  double seconds = 0;
  std::string outcome;
  std::string reason;
  // Signed envelopes.
  std::string result;
  std::string receipt;
};

class History {
 public:
  explicit History(const Path& path);

  void remember_project(const Invite& invite, const std::string& name);
  // The link of the project that was remembered last.
  std::optional<std::string> last_link() const;

  // Gives the entry its id.
  void add(HistoryEntry& entry);
  void update(const HistoryEntry& entry);
  // For units that were still training when an earlier process ended.
  void mark_interrupted();

  // Newest first. A negative limit gives all.
  std::vector<HistoryEntry> entries(int64_t limit = -1) const;
  std::vector<HistoryEntry> awaiting_receipt(const std::string& project) const;
  int64_t earned_tokens() const;

 private:
  std::vector<HistoryEntry> select(std::string_view clause, const std::vector<SqlValue>& values) const;

  Database database_;
};

}  // namespace lullwork
