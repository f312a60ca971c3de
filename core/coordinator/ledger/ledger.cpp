#include "core/coordinator/ledger/ledger.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/jobs/job_json.h"

namespace lullwork {
namespace {

constexpr const char* first_schema = R"(
  CREATE TABLE project (
    epoch INTEGER NOT NULL DEFAULT 1, sequence INTEGER NOT NULL DEFAULT 0, method_state TEXT NOT NULL DEFAULT '',
    clock REAL NOT NULL DEFAULT 0, round INTEGER NOT NULL DEFAULT 0, rounds INTEGER NOT NULL DEFAULT 0,
    tokens INTEGER NOT NULL DEFAULT 0, target_tokens INTEGER NOT NULL DEFAULT 0, finished INTEGER NOT NULL DEFAULT 0,
    bytes_up INTEGER NOT NULL DEFAULT 0, bytes_down INTEGER NOT NULL DEFAULT 0, rejected INTEGER NOT NULL DEFAULT 0,
    sample TEXT NOT NULL DEFAULT '', served INTEGER NOT NULL DEFAULT 0, first_unit INTEGER NOT NULL DEFAULT 1,
    paused INTEGER NOT NULL DEFAULT 0, pause_reason TEXT NOT NULL DEFAULT '', invite_only INTEGER NOT NULL DEFAULT 0,
    orders INTEGER NOT NULL DEFAULT 0, ending INTEGER NOT NULL DEFAULT 0, kept_rounds TEXT NOT NULL DEFAULT '[]',
    diverged INTEGER NOT NULL DEFAULT 0,
    earners INTEGER NOT NULL DEFAULT 0, earned_units INTEGER NOT NULL DEFAULT 0, earned_tokens INTEGER NOT NULL DEFAULT 0
  ) STRICT;
  INSERT INTO project DEFAULT VALUES;
  CREATE TABLE leases (
    unit INTEGER PRIMARY KEY, epoch INTEGER NOT NULL, volunteer TEXT NOT NULL, device TEXT NOT NULL,
    round INTEGER NOT NULL, tokens INTEGER NOT NULL, job TEXT NOT NULL, state TEXT NOT NULL DEFAULT 'active',
    deadline REAL NOT NULL, ceiling REAL NOT NULL, progress INTEGER NOT NULL DEFAULT 0,
    result TEXT NOT NULL DEFAULT '', receipt TEXT NOT NULL DEFAULT '', reason TEXT NOT NULL DEFAULT '',
    task INTEGER NOT NULL, role TEXT NOT NULL, credit TEXT NOT NULL DEFAULT 'pending',
    of_trusted INTEGER NOT NULL DEFAULT 0
  ) STRICT;
  CREATE INDEX leases_by_task ON leases (task);
  CREATE INDEX leases_by_volunteer ON leases (volunteer, unit);
  CREATE INDEX pending_credit ON leases (volunteer) WHERE state = 'accepted' AND credit = 'pending';
  CREATE INDEX trusted_credit ON leases (unit) WHERE state = 'accepted' AND credit = 'pending' AND of_trusted;
  CREATE UNIQUE INDEX active_leases ON leases (volunteer, device) WHERE state = 'active';
  CREATE TABLE volunteers (
    key TEXT PRIMARY KEY, units INTEGER NOT NULL DEFAULT 0, tokens INTEGER NOT NULL DEFAULT 0,
    name TEXT NOT NULL DEFAULT '', team TEXT NOT NULL DEFAULT '', revision INTEGER NOT NULL DEFAULT 0,
    name_hidden INTEGER NOT NULL DEFAULT 0, invite INTEGER, standing TEXT NOT NULL DEFAULT 'probation',
    standing_reason TEXT NOT NULL DEFAULT '', quarantine_ends REAL NOT NULL DEFAULT 0,
    convictions INTEGER NOT NULL DEFAULT 0, passes INTEGER NOT NULL DEFAULT 0, first_witness TEXT NOT NULL DEFAULT '',
    vouched_for INTEGER NOT NULL DEFAULT 0, referee INTEGER NOT NULL DEFAULT 0, repeats INTEGER NOT NULL DEFAULT 0,
    banned INTEGER AS (standing = 'banned'),
    shown_name TEXT AS (iif(name_hidden, '', name)), shown_team TEXT AS (iif(name_hidden, '', team)),
    credited_team TEXT AS (iif(banned, '', shown_team)),
    band INTEGER AS (CAST(substr(tokens, 1, 2) || substr('99999999999999999', 1, max(0, length(tokens) - 2)) AS INTEGER))
  ) STRICT;
  -- How many have tokens that begin with the same two digits, so that a rank need not count everybody above.
  CREATE TABLE bands (top INTEGER PRIMARY KEY, volunteers INTEGER NOT NULL) STRICT;
  CREATE TRIGGER count_bands AFTER UPDATE OF tokens, standing ON volunteers BEGIN
    UPDATE bands SET volunteers = volunteers - 1 WHERE top = OLD.band AND OLD.tokens > 0 AND NOT OLD.banned;
    INSERT INTO bands SELECT NEW.band, 1 WHERE NEW.tokens > 0 AND NOT NEW.banned
      ON CONFLICT DO UPDATE SET volunteers = volunteers + 1;
  END;
  CREATE INDEX volunteers_by_tokens ON volunteers (banned, tokens DESC, key);
  CREATE INDEX referees ON volunteers (key) WHERE referee;
  CREATE TABLE invites (
    id INTEGER PRIMARY KEY, secret_hash TEXT NOT NULL UNIQUE, label TEXT NOT NULL, created INTEGER NOT NULL,
    expires INTEGER, max_uses INTEGER, uses INTEGER NOT NULL DEFAULT 0, revoked INTEGER NOT NULL DEFAULT 0,
    trusted INTEGER NOT NULL
  ) STRICT;
  CREATE TABLE teams (name TEXT PRIMARY KEY COLLATE NOCASE, tokens INTEGER NOT NULL) STRICT;
  CREATE INDEX teams_by_tokens ON teams (tokens DESC, name);
  CREATE TABLE round_ends (round INTEGER PRIMARY KEY, clock REAL NOT NULL) STRICT;
  CREATE TABLE owner_jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT, tag TEXT NOT NULL, job TEXT NOT NULL, may_fail INTEGER NOT NULL
  ) STRICT;
  CREATE TABLE lines (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, head TEXT NOT NULL, head_bytes INTEGER NOT NULL,
    listed INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX lines_by_head ON lines (head);
  CREATE TABLE bases (id INTEGER PRIMARY KEY, line TEXT NOT NULL, hash TEXT NOT NULL, bytes INTEGER NOT NULL) STRICT;
  CREATE TABLE updates (
    id INTEGER PRIMARY KEY, line TEXT NOT NULL, from_head TEXT NOT NULL, to_head TEXT NOT NULL,
    hash TEXT NOT NULL, bytes INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX updates_by_line ON updates (line, id);
  CREATE TABLE losses (
    id INTEGER PRIMARY KEY, line TEXT NOT NULL, round INTEGER NOT NULL, tokens INTEGER NOT NULL, loss REAL NOT NULL
  ) STRICT;
)";

// This only adds to version 1, so that a server which is still running goes on when a newer command opens its ledger.
// A rehearsal's invite was not marked in version 1. Volunteers whose invite looks like one lose only their trust,
// because an owner may have made such an invite for real people.
constexpr const char* second_schema = R"(
  ALTER TABLE project ADD COLUMN undone_rounds TEXT NOT NULL DEFAULT '[]';
  ALTER TABLE project ADD COLUMN rounds_ever INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE project ADD COLUMN tokens_ever INTEGER NOT NULL DEFAULT 0;
  UPDATE project SET rounds_ever = round, tokens_ever = tokens;
  ALTER TABLE updates ADD COLUMN undone INTEGER NOT NULL DEFAULT 0;
  CREATE INDEX updates_by_result ON updates (to_head);
  CREATE TABLE published_sizes (hash TEXT PRIMARY KEY, bytes INTEGER NOT NULL) STRICT, WITHOUT ROWID;
  ALTER TABLE invites ADD COLUMN rehearsal INTEGER NOT NULL DEFAULT 0;
  UPDATE volunteers SET standing = 'probation' WHERE standing = 'trusted' AND NOT referee AND invite IN
    (SELECT id FROM invites WHERE label = 'Rehearsal' AND trusted AND expires IS NULL AND max_uses IS NOT NULL);
)";

constexpr int32_t application_id = 0x4C574C47;  // "LWLG"

}  // namespace

Ledger::Ledger(const Path& path)
    : database_(path, {"ledger",
                       application_id,
                       {std::string(first_schema) + trust_schema + blob_schema,
                        std::string(second_schema) + curve_schema + health_schema},
                       "It was left as it is. Restore the project from a backup.",
                       /*readable_on_full_disk=*/true}) {}

void Ledger::copy(const Path& from, const Path& to, const std::function<void()>& at_that_moment) {
  Ledger reader(from);
  const Transaction moment(reader.database_, Transaction::Kind::read);
  if (reader.database_.is_read_only_copy()) {
    // No other process has the ledger open, or its index would have been there to use.
    at_that_moment();
  } else {
    Ledger writer(from);
    const Transaction standstill = writer.transaction();
    // A transaction's moment is that of its first read.
    reader.project();
    at_that_moment();
  }
  reader.database_.copy_to(to);
}

ProjectRecord Ledger::project() const {
  const Row row =
      database_
          .query(
              "SELECT epoch, sequence, method_state, clock, round, rounds, tokens, target_tokens, finished, "
              "served, ending FROM project")
          .at(0);
  return {row.integer(0),
          row.integer(1),
          row.text(2),
          row.real(3),
          {row.integer(4), row.integer(5), row.integer(6), row.integer(7), row.integer(8) != 0},
          row.integer(9) != 0,
          row.integer(10) != 0};
}

void Ledger::save_method_state(const std::string& state) {
  database_.execute("UPDATE project SET method_state = ?", {state});
}

void Ledger::save_clock(double now) { database_.execute("UPDATE project SET clock = max(clock, ?)", {now}); }

void Ledger::count_progress(const Progress& progress) {
  database_.execute(
      "UPDATE project SET rounds_ever = rounds_ever + max(0, ? - round), tokens_ever = tokens_ever + max(0, ? - "
      "tokens)",
      {progress.round, progress.tokens});
}

void Ledger::save_progress(const Progress& progress, double now) {
  database_.execute(
      "UPDATE project SET round = ?, rounds = ?, tokens = ?, target_tokens = ?, ending = ?5, finished = finished AND "
      "?5, kept_rounds = ?6, undone_rounds = ?7",
      {progress.round, progress.rounds, progress.tokens, progress.target_tokens, int64_t{progress.finished},
       to_text(progress.kept_rounds), to_text(progress.undone_rounds)});
  // The first round has no start worth timing: it includes the wait for the first volunteer.
  if (progress.round > 0) database_.execute("INSERT OR IGNORE INTO round_ends VALUES (?, ?)", {progress.round, now});
}

void Ledger::mark_finished() { database_.execute("UPDATE project SET finished = 1"); }

void Ledger::save_sample(const std::string& text) { database_.execute("UPDATE project SET sample = ?", {text}); }

void Ledger::advance_sequence() { database_.execute("UPDATE project SET sequence = sequence + 1"); }

void Ledger::mark_served() { database_.execute("UPDATE project SET served = 1"); }

void Ledger::add_traffic(const Traffic& traffic) {
  database_.execute("UPDATE project SET bytes_up = bytes_up + ?, bytes_down = bytes_down + ?, rejected = rejected + ?",
                    {traffic.bytes_up, traffic.bytes_down, traffic.rejected});
}

void Ledger::queue_job(const OwnerJob& work) {
  database_.execute("INSERT INTO owner_jobs (tag, job, may_fail) VALUES (?, ?, ?)",
                    {work.tag, job_to_text(work.job), int64_t{work.may_fail}});
  for (const std::string& hash : input_blobs(work.job))
    database_.execute("INSERT INTO job_inputs SELECT max(id), ? FROM owner_jobs", {hash});
}

std::optional<QueuedJob> Ledger::first_job() const {
  const std::optional<Row> row = database_.first("SELECT id, tag, job, may_fail FROM owner_jobs ORDER BY id LIMIT 1");
  if (!row) return std::nullopt;
  return QueuedJob{row->integer(0), {row->text(1), job_from_text(row->text(2)), row->integer(3) != 0}};
}

bool Ledger::remove_job(int64_t id) {
  database_.execute("DELETE FROM job_inputs WHERE job = ?", {id});
  return database_.first("DELETE FROM owner_jobs WHERE id = ? RETURNING id", {id}).has_value();
}

void Ledger::clear_jobs() {
  database_.execute("DELETE FROM job_inputs");
  database_.execute("DELETE FROM owner_jobs");
}

ProjectStatus Ledger::status(ProjectStatus description, const Workload& workload) {
  const Transaction snapshot(database_, Transaction::Kind::read);
  ProjectStatus status = std::move(description);
  status.costs = estimate_costs(workload, recent_round_seconds());
  const Controls now = controls(status);
  status.state = now.state;
  status.invite_only = now.invite_only;
  status.round = now.round;
  status.rounds = now.rounds;
  status.target_tokens = now.target_tokens;
  status.tokens = project().progress.tokens;
  const Row totals = database_.query("SELECT earners, earned_units, earned_tokens FROM project").at(0);
  status.volunteers = totals.integer(0);
  status.accepted = totals.integer(1);
  status.credited_tokens = totals.integer(2);
  const Row traffic = database_.query("SELECT bytes_up, bytes_down, rejected FROM project").at(0);
  status.bytes_up = traffic.integer(0);
  status.bytes_down = traffic.integer(1);
  status.rejected = traffic.integer(2);
  status.curve = curve_.points();
  status.best = curve_.best();
  status.full = curve_.full();
  const Row latest = database_.query("SELECT sample, rounds_ever, tokens_ever FROM project").at(0);
  status.sample = latest.text(0);
  status.rounds_ever = latest.integer(1);
  status.tokens_ever = latest.integer(2);
  health_.describe(status, database_.first("SELECT 1 FROM leases WHERE state = 'active' LIMIT 1").has_value());
  return status;
}

// The lower median, so that a round in which nobody was online does not count.
std::optional<double> Ledger::recent_round_seconds() const {
  const std::vector<Row> ends = database_.query("SELECT clock FROM round_ends ORDER BY round DESC LIMIT 10");
  std::vector<double> lengths;
  for (size_t at = 1; at < ends.size(); ++at) lengths.push_back(ends[at - 1].real(0) - ends[at].real(0));
  if (lengths.empty()) return std::nullopt;
  std::ranges::sort(lengths);
  return lengths[(lengths.size() - 1) / 2];
}

}  // namespace lullwork
