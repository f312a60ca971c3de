#include "core/coordinator/ledger/blob_ledger.h"

namespace lullwork {
namespace {

constexpr std::string_view blobs_in_use =
    "SELECT hash FROM published_blobs UNION ALL SELECT hash FROM held_blobs UNION ALL SELECT hash FROM pins "
    "UNION ALL SELECT hash FROM job_inputs";

}  // namespace

const char* const blob_schema = R"(
  CREATE TABLE published_blobs (hash TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
  CREATE TABLE held_blobs (
    hash TEXT NOT NULL, bytes INTEGER NOT NULL, task INTEGER NOT NULL, round INTEGER NOT NULL
  ) STRICT;
  CREATE TABLE job_inputs (job INTEGER NOT NULL, hash TEXT NOT NULL, PRIMARY KEY (job, hash)) STRICT, WITHOUT ROWID;
  CREATE TABLE retired_blobs (hash TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
)";

void BlobLedger::publish(const BlobRef& blob) {
  database_.execute("INSERT OR IGNORE INTO published_blobs VALUES (?)", {blob.hash});
  database_.execute("INSERT OR REPLACE INTO published_sizes VALUES (?, ?)", {blob.hash, blob.bytes});
}

void BlobLedger::unpublish(const std::string& hash) {
  database_.execute("DELETE FROM published_blobs WHERE hash = ?", {hash});
  database_.execute("DELETE FROM published_sizes WHERE hash = ?", {hash});
}

std::optional<int64_t> BlobLedger::published_size(const std::string& hash) const {
  const std::optional<Row> row = database_.first("SELECT bytes FROM published_sizes WHERE hash = ?", {hash});
  return row ? row->optional_integer(0) : std::nullopt;
}

std::set<std::string> BlobLedger::in_use() const {
  std::set<std::string> hashes;
  for (const Row& row : database_.query(blobs_in_use)) hashes.insert(row.text(0));
  return hashes;
}

bool BlobLedger::is_in_use(const std::string& hash) const {
  return database_.first(formatted("SELECT 1 FROM ({}) WHERE hash = ?", blobs_in_use), {hash}).has_value();
}

bool BlobLedger::is_awaited(const std::string& hash) const {
  return database_
      .first(
          "SELECT 1 FROM job_inputs WHERE hash = ?1 UNION ALL "
          "SELECT 1 FROM held_blobs WHERE hash = ?1 AND round > (SELECT round FROM project)",
          {hash})
      .has_value();
}

void BlobLedger::give_up(const std::string& hash) {
  unpublish(hash);
  database_.execute("DELETE FROM held_blobs WHERE hash = ?", {hash});
  retire(hash);
}

bool BlobLedger::is_published(const std::string& hash) const {
  return database_.first("SELECT 1 FROM published_blobs WHERE hash = ?", {hash}).has_value();
}

void BlobLedger::hold(const BlobRef& blob, int64_t task, int64_t round) {
  database_.execute("INSERT INTO held_blobs VALUES (?, ?, ?, ?)", {blob.hash, blob.bytes, task, round});
}

void BlobLedger::hold_until_released(const BlobRef& blob) { hold(blob, 0, INT64_MAX); }

// Equal contents share one name, and may be held twice.
void BlobLedger::release(const std::string& hash) {
  database_.execute(
      "UPDATE held_blobs SET round = 0 WHERE rowid = (SELECT rowid FROM held_blobs WHERE hash = ? AND round = ?)",
      {hash, INT64_MAX});
}

int64_t BlobLedger::bytes_of_open_round() const {
  return database_
      .query(
          "SELECT sum(bytes) FROM (SELECT DISTINCT hash, bytes FROM held_blobs WHERE round > (SELECT round FROM "
          "project))")
      .at(0)
      .integer(0);
}

void BlobLedger::retire(const std::string& hash) {
  database_.execute("INSERT OR IGNORE INTO retired_blobs VALUES (?)", {hash});
}

void BlobLedger::keep(const std::string& hash) {
  database_.execute("DELETE FROM retired_blobs WHERE hash = ?", {hash});
}

bool BlobLedger::retire_oldest_updates(int64_t bytes, const std::set<std::string>& spared) {
  int64_t retired = 0;
  for (const Row& row : database_.query(
           "SELECT hash, bytes FROM updates WHERE hash IN (SELECT hash FROM published_blobs) AND hash NOT IN "
           "retired_blobs ORDER BY id")) {
    if (retired >= bytes) break;
    if (spared.contains(row.text(0))) continue;
    retire(row.text(0));
    retired += row.integer(1);
  }
  return retired > 0;
}

std::vector<std::string> BlobLedger::collect(const BlobFolder& folder) {
  for (const Row& row :
       database_.query("DELETE FROM held_blobs WHERE round <= (SELECT round FROM project) AND task NOT "
                       "IN (SELECT task FROM audits) RETURNING hash")) {
    if (!is_published(row.text(0))) retire(row.text(0));
  }
  std::vector<std::string> deletable;
  for (const Row& row :
       database_.query("SELECT hash FROM retired_blobs WHERE hash NOT IN (SELECT hash FROM pins) AND "
                       "hash NOT IN (SELECT hash FROM held_blobs) AND hash NOT IN (SELECT hash FROM job_inputs)")) {
    const std::string hash = row.text(0);
    unpublish(hash);
    folder.has(hash) ? deletable.push_back(hash) : keep(hash);
  }
  return deletable;
}

}  // namespace lullwork
