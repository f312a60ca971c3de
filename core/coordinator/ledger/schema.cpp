#include "core/coordinator/ledger/schema.h"

namespace lullwork {
namespace {

constexpr const char* version_1_core = R"(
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
  -- A band counts the volunteers whose tokens begin with the same two digits, so a rank need not count all above.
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

constexpr const char* version_1_trust = R"(
  CREATE TABLE trust (secret INTEGER NOT NULL, trusted_offers INTEGER NOT NULL) STRICT;
  INSERT INTO trust VALUES (random(), 0);
  CREATE TABLE results (
    id INTEGER PRIMARY KEY, unit INTEGER NOT NULL, task INTEGER NOT NULL, volunteer TEXT NOT NULL,
    epoch INTEGER NOT NULL, round INTEGER NOT NULL, job_hash TEXT NOT NULL, stride REAL NOT NULL, late INTEGER NOT NULL,
    from_trusted INTEGER NOT NULL, doubt TEXT NOT NULL DEFAULT '', scale REAL NOT NULL DEFAULT 1,
    disputed INTEGER NOT NULL DEFAULT 0, finding TEXT NOT NULL DEFAULT '', by_norms INTEGER NOT NULL DEFAULT 0
  ) STRICT;
  CREATE INDEX results_by_task ON results (task, unit);
  CREATE INDEX results_by_job ON results (job_hash);
  CREATE TABLE fingerprints (result INTEGER PRIMARY KEY, fingerprint TEXT NOT NULL) STRICT;
  CREATE TABLE audits (
    task INTEGER PRIMARY KEY, for_referee INTEGER NOT NULL, speed REAL NOT NULL, told_unit INTEGER NOT NULL,
    told_doubted INTEGER NOT NULL, method_done INTEGER NOT NULL, hold_until REAL NOT NULL, referee_until REAL NOT NULL,
    agreed INTEGER NOT NULL, declined INTEGER NOT NULL
  ) STRICT;
  CREATE TABLE pins (task INTEGER NOT NULL, hash TEXT NOT NULL, PRIMARY KEY (task, hash)) STRICT, WITHOUT ROWID;
  CREATE TABLE audit_log (
    id INTEGER PRIMARY KEY, time INTEGER NOT NULL, event TEXT NOT NULL, volunteer TEXT NOT NULL, unit INTEGER NOT NULL,
    round INTEGER NOT NULL, tokens INTEGER NOT NULL, detail TEXT NOT NULL
  ) STRICT;
)";

constexpr const char* version_1_blobs = R"(
  CREATE TABLE published_blobs (hash TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
  CREATE TABLE held_blobs (
    hash TEXT NOT NULL, bytes INTEGER NOT NULL, task INTEGER NOT NULL, round INTEGER NOT NULL
  ) STRICT;
  CREATE TABLE job_inputs (job INTEGER NOT NULL, hash TEXT NOT NULL, PRIMARY KEY (job, hash)) STRICT, WITHOUT ROWID;
  CREATE TABLE retired_blobs (hash TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
)";

// Version 2 only adds to version 1, so that a running server goes on when a newer command opens its ledger.
// Version 1 did not mark a rehearsal's invite. Volunteers whose invite looks like one lose only their trust, because an
// owner may have made such an invite for real people.
constexpr const char* version_2_core = R"(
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

// In a ledger of version 1, the last point of an ended project was measured on all rows, and cannot be compared with
// the others. That point ranks as the one before it does, unless it is far worse.
constexpr const char* version_2_curve = R"(
  ALTER TABLE losses ADD COLUMN undone INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE losses ADD COLUMN ranks_as REAL;
  CREATE INDEX losses_by_round ON losses (line, round);
  ALTER TABLE project ADD COLUMN curve_rows INTEGER;
  CREATE TABLE full_losses (round INTEGER PRIMARY KEY, tokens INTEGER NOT NULL, loss REAL NOT NULL) STRICT;
  INSERT INTO full_losses
    SELECT losses.round, losses.tokens, loss FROM losses JOIN project USING (round) WHERE ending ORDER BY id DESC LIMIT 1;
  UPDATE losses SET ranks_as = (
      SELECT iif(losses.loss > 2 * earlier.loss, losses.loss, earlier.loss) FROM losses AS earlier
      WHERE earlier.round < losses.round ORDER BY earlier.id DESC LIMIT 1)
    WHERE round IN (SELECT round FROM full_losses);
)";

constexpr const char* version_2_health = R"(
  CREATE TABLE damaged_blobs (hash TEXT PRIMARY KEY, lost_content TEXT NOT NULL DEFAULT '') STRICT;
  CREATE TABLE divergence (
    reason TEXT NOT NULL, paused_itself INTEGER NOT NULL, first_watched_round INTEGER NOT NULL
  ) STRICT;
  INSERT INTO divergence SELECT iif(diverged, 'The held-out loss is not finite.', ''), 0, 0 FROM project;
  CREATE TABLE failures (
    volunteer TEXT NOT NULL, device TEXT NOT NULL, reason TEXT NOT NULL, not_finite INTEGER NOT NULL,
    PRIMARY KEY (volunteer, device)
  ) STRICT;
)";

// An audit of generated text has a row in `checks`, with the job that a referee runs in place of a replay.
constexpr const char* version_3 = R"(
CREATE TABLE checks (task INTEGER PRIMARY KEY, job TEXT NOT NULL, tokens INTEGER NOT NULL) STRICT;
ALTER TABLE divergence ADD COLUMN advice TEXT NOT NULL DEFAULT '';
)";

// The held-out losses so far become the first metrics. When they were measured is not known.
constexpr const char* version_4 = R"(
CREATE TABLE metrics (
  id INTEGER PRIMARY KEY AUTOINCREMENT, round INTEGER NOT NULL, name TEXT NOT NULL, value REAL NOT NULL,
  unix_time INTEGER NOT NULL, UNIQUE (round, name)
) STRICT;
INSERT OR REPLACE INTO metrics (round, name, value, unix_time)
  SELECT round, 'held_out/loss', loss, 0 FROM losses
  WHERE line = (SELECT name FROM lines ORDER BY id LIMIT 1) AND NOT undone ORDER BY id;
)";

// A project that has a sample already has lost its first one.
constexpr const char* version_5 = "ALTER TABLE project ADD COLUMN first_sample TEXT NOT NULL DEFAULT ''";

constexpr int32_t application_id = 0x4C574C47;  // "LWLG"

}  // namespace

Schema ledger_schema() {
  return {
      .name = "ledger",
      .application_id = application_id,
      .migrations = {std::string(version_1_core) + version_1_trust + version_1_blobs,
                     std::string(version_2_core) + version_2_curve + version_2_health, version_3, version_4, version_5},
      .remedy = "It was left as it is. Restore the project from a backup.",
      .readable_on_full_disk = true};
}

}  // namespace lullwork
