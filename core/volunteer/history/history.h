// A volunteer's own record of every unit it took, of the projects it joined, and of what each day cost.
#pragma once

#include <mutex>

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

struct JoinedProject {
  // Without its secret, so that its link may be shown and passed on.
  Invite invite;
  // Empty until its server has answered.
  std::string name;
  // Otherwise it is only watched.
  bool donating = true;
  // Time is divided in proportion to it.
  int64_t share = 50;
  bool finished = false;
  // Of an invite, until it is redeemed.
  std::string secret;

  bool operator==(const JoinedProject&) const = default;
};

struct HistoryEntry {
  int64_t id = 0;
  // The project's key.
  PublicKey project;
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
  // For resuming: the signed unit until it is settled, and the key of its device.
  std::string signed_unit;
  std::string device_key;
  // How often work on it has begun or gone on.
  int64_t sittings = 0;
};

// Empty parts match everything.
struct HistoryFilter {
  PublicKey project;
  std::string outcome;
  // Found in the project's name, the device or the reason, or equal to the unit's number.
  std::string text;
};

struct DayUsage {
  // Local time, as "2026-12-25".
  std::string day;
  // Earned.
  int64_t tokens = 0;
  int64_t units = 0;
  // Of training, summed over the devices.
  double seconds = 0;
  // Absent where no device gave a reading.
  std::optional<double> kwh;
  // The part of `seconds` that `kwh` covers.
  double metered_seconds = 0;
  int64_t bytes_up = 0;
  int64_t bytes_down = 0;
};

// Any thread may call it. A reader in a window opens one of its own, so that it holds up no work.
class History {
 public:
  explicit History(const Path& path);

  // Throws DamagedDatabase if any of it is.
  void check_whole() const;

  void save_project(const JoinedProject& project);
  // Its name stays, for its units.
  void leave_project(const PublicKey& key);
  std::vector<JoinedProject> joined_projects() const;
  // Key and name of each project ever joined.
  std::vector<std::pair<PublicKey, std::string>> project_names() const;

  // Gives the entry its id.
  void add(HistoryEntry& entry);
  // An entry that becomes accepted counts for today.
  void update(const HistoryEntry& entry);

  // Newest first, from below the id `before`. A negative limit gives all.
  std::vector<HistoryEntry> entries(const HistoryFilter& filter = {}, int64_t limit = -1,
                                    int64_t before = INT64_MAX) const;
  int64_t count(const HistoryFilter& filter = {}) const;
  // Those that are training or uploading, oldest first.
  std::vector<HistoryEntry> unsettled(const PublicKey& project) const;
  // With no key, from all projects.
  int64_t earned_tokens(const PublicKey& project = {}) const;
  // The last thousand, in order.
  std::vector<int64_t> earning_rounds(const PublicKey& project) const;

  void add_usage(const DayUsage& usage);
  // Oldest first. A day on which nothing happened is left out.
  std::vector<DayUsage> days() const;

 private:
  void count_earning(const HistoryEntry& entry);
  std::vector<HistoryEntry> select(std::string_view clause, const std::vector<SqlValue>& values) const;

  mutable std::recursive_mutex mutex_;
  Database database_;
};

}  // namespace lullwork
