// The project table has a single row: the method's state, the progress, the owner's rules and the totals.
#pragma once

#include "core/methods/method.h"
#include "core/protocol/messages/admin_values.h"
#include "core/storage/database.h"

namespace lullwork {

struct ProjectRecord {
  int64_t epoch = 0;
  // The sequence grows whenever the manifest changes.
  int64_t sequence = 0;
  // The state is empty until the project is first served or extended.
  std::string method_state;
  double clock = 0;
  Progress progress;
  // True once the project has been served.
  bool served = false;
  // True once the method is done. The project is finished when its audits have ended too.
  bool method_finished = false;
};

// The owner sets these rules by commands, from the server's process or from another.
struct OwnerRules {
  bool paused = false;
  std::string pause_reason;
  bool invite_only = false;
  // This count grows with each command that a running server must notice.
  int64_t commands = 0;
};

struct Traffic {
  int64_t bytes_up = 0;
  int64_t bytes_down = 0;
  // This counts the results that were refused or whose credit was voided.
  int64_t rejected = 0;

  bool operator==(const Traffic&) const = default;
};

class ProjectTable {
 public:
  explicit ProjectTable(Database& database) : database_(database) {}

  ProjectRecord read() const;
  // Returns the progress's round without reading the method's state, which may be large.
  int64_t round() const;
  int64_t epoch() const;
  void save_method_state(const std::string& state);
  void save_clock(double now);
  void save_sample(const std::string& text);
  void mark_served();
  void mark_finished();
  void advance_sequence();
  // Begins a later epoch. Neither the epoch nor any later unit's id is below `minimum`.
  void begin_epoch(int64_t minimum);
  void add_traffic(const Traffic& traffic);

  // Call this before save_progress() if the progress comes from training, and not from a rollback.
  void count_progress(const Progress& progress);
  void save_progress(const Progress& progress, double now);
  std::vector<int64_t> undone_rounds() const;
  void forget_round_ends_after(int64_t round);
  // Returns the project's time at which the round ended, if that is known.
  std::optional<double> round_end(int64_t round) const;
  // Returns the lower median of the latest rounds' lengths, so that a round in which nobody was online does not count.
  std::optional<double> recent_round_seconds() const;

  OwnerRules rules() const;
  void set_paused(bool paused, const std::string& reason);
  void set_invite_only(bool invite_only);
  void count_command();
  // The description supplies the figures that the method has not reported yet.
  ProjectControls controls(const ProjectStatus& description) const;

  // Fills in the status's counts of tokens, units, volunteers and traffic, and its sample.
  void fill_totals(ProjectStatus& status) const;

 private:
  Database& database_;
};

}  // namespace lullwork
