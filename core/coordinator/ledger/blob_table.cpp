#include "core/coordinator/ledger/blob_table.h"

#include "core/base/text/text.h"

namespace lullwork {
namespace {

constexpr std::string_view blobs_in_use =
    "SELECT hash FROM published_blobs UNION ALL SELECT hash FROM held_blobs UNION ALL SELECT hash FROM pins "
    "UNION ALL SELECT hash FROM job_inputs";

}  // namespace

void BlobTable::publish(const BlobRef& blob) {
  database_.execute("INSERT OR IGNORE INTO published_blobs VALUES (?)", {blob.hash});
  database_.execute("INSERT OR REPLACE INTO published_sizes VALUES (?, ?)", {blob.hash, blob.bytes});
}

void BlobTable::unpublish(const Hash& hash) {
  database_.execute("DELETE FROM published_blobs WHERE hash = ?", {hash});
  database_.execute("DELETE FROM published_sizes WHERE hash = ?", {hash});
}

std::optional<int64_t> BlobTable::published_size(const Hash& hash) const {
  const std::optional<Row> row = database_.first("SELECT bytes FROM published_sizes WHERE hash = ?", {hash});
  return row ? row->optional_integer(0) : std::nullopt;
}

std::set<Hash> BlobTable::in_use() const {
  std::set<Hash> hashes;
  for (const Row& row : database_.query(blobs_in_use)) hashes.insert(row.hash(0));
  return hashes;
}

bool BlobTable::is_in_use(const Hash& hash) const {
  return database_.first(formatted("SELECT 1 FROM ({}) WHERE hash = ?", blobs_in_use), {hash}).has_value();
}

bool BlobTable::is_awaited(const Hash& hash) const {
  return database_
      .first(
          "SELECT 1 FROM job_inputs WHERE hash = ?1 UNION ALL "
          "SELECT 1 FROM held_blobs WHERE hash = ?1 AND round > (SELECT round FROM project)",
          {hash})
      .has_value();
}

void BlobTable::abandon(const Hash& hash) {
  unpublish(hash);
  database_.execute("DELETE FROM held_blobs WHERE hash = ?", {hash});
  retire(hash);
}

bool BlobTable::is_published(const Hash& hash) const {
  return database_.first("SELECT 1 FROM published_blobs WHERE hash = ?", {hash}).has_value();
}

void BlobTable::hold(const BlobRef& blob, int64_t task, int64_t round) {
  database_.execute("INSERT INTO held_blobs VALUES (?, ?, ?, ?)", {blob.hash, blob.bytes, task, round});
}

void BlobTable::hold_until_released(const BlobRef& blob) { hold(blob, 0, INT64_MAX); }

// Equal contents share one name and may be held twice, so only one of the holds is released.
void BlobTable::release(const Hash& hash) {
  database_.execute(
      "UPDATE held_blobs SET round = 0 WHERE rowid = (SELECT rowid FROM held_blobs WHERE hash = ? AND round = ?)",
      {hash, INT64_MAX});
}

int64_t BlobTable::bytes_of_open_round() const {
  return database_
      .query(
          "SELECT sum(bytes) FROM (SELECT DISTINCT hash, bytes FROM held_blobs WHERE round > (SELECT round FROM "
          "project))")
      .at(0)
      .integer(0);
}

void BlobTable::retire(const Hash& hash) {
  database_.execute("INSERT OR IGNORE INTO retired_blobs VALUES (?)", {hash});
}

void BlobTable::unretire(const Hash& hash) { database_.execute("DELETE FROM retired_blobs WHERE hash = ?", {hash}); }

bool BlobTable::retire_oldest_updates(int64_t bytes, const std::set<Hash>& spared) {
  int64_t retired = 0;
  for (const Row& row : database_.query(
           "SELECT hash, bytes FROM updates WHERE hash IN (SELECT hash FROM published_blobs) AND hash NOT IN "
           "retired_blobs ORDER BY id")) {
    if (retired >= bytes) break;
    if (spared.contains(row.hash(0))) continue;
    retire(row.hash(0));
    retired += row.integer(1);
  }
  return retired > 0;
}

std::vector<Hash> BlobTable::collect_garbage(const BlobFolder& folder) {
  for (const Row& row :
       database_.query("DELETE FROM held_blobs WHERE round <= (SELECT round FROM project) AND task NOT "
                       "IN (SELECT task FROM audits) RETURNING hash")) {
    if (!is_published(row.hash(0))) retire(row.hash(0));
  }
  std::vector<Hash> deletable;
  for (const Row& row :
       database_.query("SELECT hash FROM retired_blobs WHERE hash NOT IN (SELECT hash FROM pins) AND "
                       "hash NOT IN (SELECT hash FROM held_blobs) AND hash NOT IN (SELECT hash FROM job_inputs)")) {
    const Hash hash = row.hash(0);
    unpublish(hash);
    folder.has(hash) ? deletable.push_back(hash) : unretire(hash);
  }
  return deletable;
}

}  // namespace lullwork
