#include "core/coordinator/ledger/line_table.h"

#include <algorithm>

#include "core/base/text/text.h"

namespace lullwork {
namespace {

// The row must begin with from_head, to_head, hash and bytes.
ChainLink link_from(const Row& row) { return {row.hash(0), row.hash(1), {row.hash(2), row.integer(3)}}; }

}  // namespace

void LineTable::set_head(const std::string& line, const BlobRef& head, const std::vector<BlobRef>& base,
                         const std::optional<BlobRef>& update, bool listed) {
  if (update) {
    database_.execute(
        "INSERT INTO updates (line, from_head, to_head, hash, bytes) "
        "SELECT name, head, ?, ?, ? FROM lines WHERE name = ?",
        {head.hash, update->hash, update->bytes, line});
  }
  database_.execute(
      "INSERT INTO lines (name, head, head_bytes, listed) VALUES (?1, ?2, ?3, ?4) "
      "ON CONFLICT DO UPDATE SET head = ?2, head_bytes = ?3",
      {line, head.hash, head.bytes, int64_t{listed}});
  database_.execute("DELETE FROM bases WHERE line = ?", {line});
  for (const BlobRef& blob : base)
    database_.execute("INSERT INTO bases (line, hash, bytes) VALUES (?, ?, ?)", {line, blob.hash, blob.bytes});
}

void LineTable::rewind(const Rewind& rewind) {
  database_.execute(
      "UPDATE updates SET undone = id NOT IN (SELECT id FROM updates WHERE line = ?1 ORDER BY id LIMIT ?2) "
      "WHERE line = ?1",
      {rewind.line, rewind.round});
}

void LineTable::delete_undone() {
  for (const Row& row :
       database_.query("SELECT hash FROM updates WHERE undone EXCEPT SELECT hash FROM updates WHERE NOT undone"))
    blobs_.retire(row.hash(0));
  database_.execute("DELETE FROM updates WHERE undone");
}

std::vector<WeightLine> LineTable::all() const { return select("ORDER BY id", {}); }

std::vector<WeightLine> LineTable::listed() const { return select("WHERE listed ORDER BY id", {}); }

std::optional<WeightLine> LineTable::unlisted_with_head(const Hash& head) const {
  std::vector<WeightLine> found = select("WHERE head = ? AND NOT listed LIMIT 1", {head});
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

bool LineTable::is_head(const Hash& hash) const {
  return database_.first("SELECT 1 FROM lines WHERE head = ?", {hash}).has_value();
}

std::vector<ChainLink> LineTable::updates(const std::string& line) const {
  std::vector<ChainLink> links;
  for (const Row& row : database_.query(
           "SELECT from_head, to_head, hash, bytes FROM updates WHERE line = ? AND NOT undone ORDER BY id", {line})) {
    links.push_back(link_from(row));
  }
  return links;
}

std::vector<ChainLink> LineTable::updates_leading_to(const Hash& snapshot) const {
  std::vector<ChainLink> path;
  // Each step goes to an older row, so the walk ends even if the weights have come back to an earlier value.
  int64_t newer_id = INT64_MAX;
  while (const std::optional<Row> row = database_.first(
             "SELECT from_head, to_head, hash, bytes, id FROM updates WHERE to_head = ? AND id < ? ORDER BY id LIMIT 1",
             {path.empty() ? snapshot : path.back().from, newer_id})) {
    path.push_back(link_from(*row));
    newer_id = row->integer(4);
  }
  return path;
}

std::vector<WeightLine> LineTable::select(std::string_view clause, const std::vector<SqlValue>& values) const {
  std::vector<WeightLine> lines;
  for (const Row& row : database_.query(formatted("SELECT name, head, head_bytes FROM lines {}", clause), values)) {
    WeightLine line{row.text(0), {row.hash(1), row.integer(2)}};
    for (const Row& blob : database_.query("SELECT hash, bytes FROM bases WHERE line = ? ORDER BY id", {line.name}))
      line.base.push_back({blob.hash(0), blob.integer(1)});
    line.chain = chain_of(line);
    lines.push_back(std::move(line));
  }
  return lines;
}

std::vector<ChainLink> LineTable::chain_of(const WeightLine& line) const {
  // The chain goes out with every answer, so its list must stay far smaller than the snapshot that it saves.
  constexpr int64_t snapshot_bytes_per_link = 30'000;
  const int64_t max_links = std::clamp<int64_t>(line.head.bytes / snapshot_bytes_per_link, 16, 64);
  std::vector<ChainLink> chain;
  int64_t bytes = 0;
  for (const Row& row : database_.query(
           "SELECT from_head, to_head, hash, bytes FROM updates WHERE line = ? AND NOT undone ORDER BY id DESC LIMIT ?",
           {line.name, max_links})) {
    ChainLink link = link_from(row);
    bytes += link.update.bytes;
    // A rollback can lead to a round whose updates have been deleted.
    if (!blobs_.is_published(link.update.hash)) break;
    if (bytes >= line.head.bytes || link.to != (chain.empty() ? line.head.hash : chain.back().from)) break;
    chain.push_back(std::move(link));
  }
  std::ranges::reverse(chain);
  return chain;
}

}  // namespace lullwork
