// The History is a volunteer's own record of every unit that it leased, of the projects that it joined, and of what
// each day cost.
#pragma once

#include <mutex>

#include "core/protocol/invite.h"
#include "core/storage/database.h"
#include "core/volunteer/history/unit_outcome.h"

namespace lullwork {

struct JoinedProject {
  // This invite has no secret, so that its link may be shown and passed on.
  Invite invite;
  // The name is empty until the project's server has answered.
  std::string name;
  // A project that is not donated to is only watched.
  bool donating = true;
  // A device's time is divided in proportion to the projects' shares.
  int64_t share = 50;
  bool finished = false;
  // The invite's secret is kept here until it is redeemed.
  std::string secret;
  // The practice project runs on this PC, and counts towards no total.
  bool practice = false;

  bool operator==(const JoinedProject&) const = default;
};

struct HistoryEntry {
  int64_t id = 0;
  PublicKey project;
  std::string project_name;
  int64_t unit = 0;
  int64_t round = 0;
  std::string device;
  int64_t tokens = 0;
  // The unit was leased at this Unix time.
  int64_t started = 0;
  double seconds = 0;
  UnitOutcome outcome = UnitOutcome::training;
  std::string reason;
  // These two are signed envelopes.
  std::string result;
  std::string receipt;
  // These two let the unit be resumed after a restart. The signed unit is erased when the unit is settled.
  std::string signed_unit;
  std::string device_key;
  // Work on the unit has resumed this many times. The column is named "sittings".
  int64_t resumptions = 0;
};

// An empty member matches every entry.
struct HistoryFilter {
  PublicKey project;
  std::optional<UnitOutcome> outcome;
  // The text must occur in the project's name, the device or the reason, or be the unit's number.
  std::string text;
};

struct DayUsage {
  // The day is in local time, and has the form "2026-12-25".
  std::string day;
  // These two count only accepted units.
  int64_t tokens = 0;
  int64_t units = 0;
  // This is the time spent training, summed over the devices.
  double seconds = 0;
  // The energy is absent if no device reported its power.
  std::optional<double> kwh;
  // This is the part of `seconds` that `kwh` covers.
  double metered_seconds = 0;
  int64_t bytes_up = 0;
  int64_t bytes_down = 0;
};

// Any thread may use a History. The window opens one of its own for reading, so that it holds up no work.
class History {
 public:
  explicit History(const Path& path);

  // Reads the whole file, and throws DamagedDatabase if any of it is damaged.
  void check_integrity() const;

  void save_project(const JoinedProject& project);
  // The project's name is kept, since its units still refer to it.
  void leave_project(const PublicKey& key);
  std::vector<JoinedProject> joined_projects() const;
  // Returns the key and the name of each project that was ever joined.
  std::vector<std::pair<PublicKey, std::string>> project_names() const;

  // Sets the entry's id.
  void add(HistoryEntry& entry);
  // An entry that becomes accepted counts towards today's usage.
  void update(const HistoryEntry& entry);

  // Returns the entries whose ids are below `before`, newest first. A negative limit returns all of them.
  std::vector<HistoryEntry> entries(const HistoryFilter& filter = {}, int64_t limit = -1,
                                    int64_t before = INT64_MAX) const;
  int64_t count(const HistoryFilter& filter = {}) const;
  // Returns the units that are training or uploading, oldest first.
  std::vector<HistoryEntry> unsettled(const PublicKey& project) const;
  // With an empty key, this sums over all projects but practice.
  int64_t earned_tokens(const PublicKey& project = {}) const;
  // Returns the last thousand rounds in which a unit was accepted, in order.
  std::vector<int64_t> earning_rounds(const PublicKey& project) const;

  void add_usage(const DayUsage& usage);
  // Returns the days on which anything happened, oldest first.
  std::vector<DayUsage> days() const;

 private:
  void count_earning(const HistoryEntry& entry);
  std::vector<HistoryEntry> select(std::string_view clause, const std::vector<SqlValue>& values) const;

  mutable std::recursive_mutex mutex_;
  Database database_;
};

}  // namespace lullwork
