#include "core/coordinator/ledger/project_table.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/json.h"
#include "core/coordinator/ledger/columns.h"

namespace lullwork {

ProjectRecord ProjectTable::read() const {
  const Row row =
      database_
          .query(
              "SELECT epoch, sequence, method_state, clock, round, rounds, tokens, target_tokens, finished, "
              "served, ending FROM project")
          .at(0);
  return {.epoch = row.integer(0),
          .sequence = row.integer(1),
          .method_state = row.text(2),
          .clock = row.real(3),
          .progress = {row.integer(4), row.integer(5), row.integer(6), row.integer(7), row.integer(8) != 0},
          .served = row.integer(9) != 0,
          .method_finished = row.integer(10) != 0};
}

int64_t ProjectTable::round() const { return database_.query("SELECT round FROM project").at(0).integer(0); }

void ProjectTable::save_method_state(const std::string& state) {
  database_.execute("UPDATE project SET method_state = ?", {state});
}

void ProjectTable::save_clock(double now) { database_.execute("UPDATE project SET clock = max(clock, ?)", {now}); }

void ProjectTable::save_sample(const std::string& text) {
  database_.execute("UPDATE project SET sample = ?1, first_sample = iif(sample = '', ?1, first_sample)", {text});
}

void ProjectTable::mark_served() { database_.execute("UPDATE project SET served = 1"); }

void ProjectTable::mark_finished() { database_.execute("UPDATE project SET finished = 1"); }

void ProjectTable::advance_sequence() { database_.execute("UPDATE project SET sequence = sequence + 1"); }

void ProjectTable::begin_epoch(int64_t minimum) {
  database_.execute("UPDATE project SET epoch = max(epoch + 1, ?1), first_unit = max(first_unit, ?1)", {minimum});
}

void ProjectTable::add_traffic(const Traffic& traffic) {
  database_.execute("UPDATE project SET bytes_up = bytes_up + ?, bytes_down = bytes_down + ?, rejected = rejected + ?",
                    {traffic.bytes_up, traffic.bytes_down, traffic.rejected});
}

void ProjectTable::count_progress(const Progress& progress) {
  database_.execute(
      "UPDATE project SET rounds_ever = rounds_ever + max(0, ? - round), "
      "tokens_ever = tokens_ever + max(0, ? - tokens)",
      {progress.round, progress.tokens});
}

void ProjectTable::save_progress(const Progress& progress, double now) {
  database_.execute(
      "UPDATE project SET round = ?, rounds = ?, tokens = ?, target_tokens = ?, ending = ?5, "
      "finished = finished AND ?5, kept_rounds = ?6, undone_rounds = ?7",
      {progress.round, progress.rounds, progress.tokens, progress.target_tokens, int64_t{progress.finished},
       to_text(progress.kept_rounds), to_text(progress.undone_rounds)});
  // The first round is not timed, because it includes the wait for the first volunteer.
  if (progress.round > 0) database_.execute("INSERT OR IGNORE INTO round_ends VALUES (?, ?)", {progress.round, now});
}

std::vector<int64_t> ProjectTable::undone_rounds() const {
  return first_column(database_.query("SELECT value FROM project, json_each(undone_rounds)"), &Row::integer);
}

void ProjectTable::forget_round_ends_after(int64_t round) {
  database_.execute("DELETE FROM round_ends WHERE round > ?", {round});
}

std::optional<double> ProjectTable::recent_round_seconds() const {
  const std::vector<Row> ends = database_.query("SELECT clock FROM round_ends ORDER BY round DESC LIMIT 10");
  std::vector<double> lengths;
  for (size_t i = 1; i < ends.size(); ++i) lengths.push_back(ends[i - 1].real(0) - ends[i].real(0));
  if (lengths.empty()) return std::nullopt;
  std::ranges::sort(lengths);
  return lengths[(lengths.size() - 1) / 2];
}

OwnerRules ProjectTable::rules() const {
  const Row row = database_.query("SELECT paused, pause_reason, invite_only, orders FROM project").at(0);
  return {row.integer(0) != 0, row.text(1), row.integer(2) != 0, row.integer(3)};
}

void ProjectTable::set_paused(bool paused, const std::string& reason) {
  database_.execute("UPDATE project SET paused = ?, pause_reason = ?", {int64_t{paused}, reason});
}

void ProjectTable::set_invite_only(bool invite_only) {
  database_.execute("UPDATE project SET invite_only = ?", {int64_t{invite_only}});
}

void ProjectTable::count_command() { database_.execute("UPDATE project SET orders = orders + 1"); }

ProjectControls ProjectTable::controls(const ProjectStatus& description) const {
  const ProjectRecord record = read();
  const OwnerRules owner = rules();
  ProjectControls controls{description.state,        owner.paused, owner.invite_only, 0, description.rounds,
                           description.target_tokens};
  if (!record.method_state.empty()) {
    controls.round = record.progress.round;
    controls.rounds = record.progress.rounds;
    controls.target_tokens = record.progress.target_tokens;
  }
  controls.kept_rounds =
      first_column(database_.query("SELECT value FROM project, json_each(kept_rounds)"), &Row::integer);
  controls.undone_rounds = undone_rounds();
  if (record.served) controls.state = ProjectState::training;
  if (owner.paused) controls.state = ProjectState::paused;
  if (record.progress.finished) controls.state = ProjectState::finished;
  return controls;
}

void ProjectTable::fill_totals(ProjectStatus& status) const {
  const Row row =
      database_
          .query(
              "SELECT tokens, earners, earned_units, earned_tokens, bytes_up, bytes_down, rejected, sample, "
              "rounds_ever, tokens_ever, first_sample FROM project")
          .at(0);
  status.tokens = row.integer(0);
  status.volunteers = row.integer(1);
  status.accepted = row.integer(2);
  status.credited_tokens = row.integer(3);
  status.bytes_up = row.integer(4);
  status.bytes_down = row.integer(5);
  status.rejected = row.integer(6);
  status.sample = row.text(7);
  status.rounds_ever = row.integer(8);
  status.tokens_ever = row.integer(9);
  status.first_sample = row.text(10);
}

int64_t ProjectTable::epoch() const { return database_.query("SELECT epoch FROM project").at(0).integer(0); }

std::optional<double> ProjectTable::round_end(int64_t round) const {
  const std::optional<Row> row = database_.first("SELECT clock FROM round_ends WHERE round = ?", {round});
  return row ? std::optional(row->real(0)) : std::nullopt;
}

}  // namespace lullwork
