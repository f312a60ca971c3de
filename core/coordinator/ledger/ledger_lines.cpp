// The ledger's lines of weights: their heads, their bases and the updates that led there.
#include <algorithm>

#include "core/base/text/text.h"
#include "core/coordinator/ledger/ledger.h"

namespace lullwork {

void Ledger::set_head(const std::string& line, const BlobRef& head, const std::vector<BlobRef>& base,
                      const std::optional<BlobRef>& update, bool listed) {
  if (update) {
    database_.execute(
        "INSERT INTO updates (line, from_head, to_head, hash, bytes) SELECT name, head, ?, ?, ? FROM lines WHERE name "
        "= ?",
        {head.hash, update->hash, update->bytes, line});
  }
  database_.execute(
      "INSERT INTO lines (name, head, head_bytes, listed) VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET head = ?2, "
      "head_bytes = ?3",
      {line, head.hash, head.bytes, int64_t{listed}});
  database_.execute("DELETE FROM bases WHERE line = ?", {line});
  for (const BlobRef& blob : base) {
    database_.execute("INSERT INTO bases (line, hash, bytes) VALUES (?, ?, ?)", {line, blob.hash, blob.bytes});
  }
}

std::vector<ChainLink> Ledger::updates(const std::string& line) const {
  std::vector<ChainLink> all;
  for (const Row& row : database_.query(
           "SELECT from_head, to_head, hash, bytes FROM updates WHERE line = ? AND NOT undone ORDER BY id", {line})) {
    all.push_back({row.text(0), row.text(1), {row.text(2), row.integer(3)}});
  }
  return all;
}

std::vector<ChainLink> Ledger::updates_leading_to(const std::string& snapshot) const {
  std::vector<ChainLink> path;
  // Each step goes to an older row, so the walk ends even if the weights have come back to an earlier value.
  int64_t newer = INT64_MAX;
  while (const std::optional<Row> row = database_.first(
             "SELECT from_head, to_head, hash, bytes, id FROM updates WHERE to_head = ? AND id < ? ORDER BY id LIMIT 1",
             {path.empty() ? snapshot : path.back().from, newer})) {
    path.push_back({row->text(0), row->text(1), {row->text(2), row->integer(3)}});
    newer = row->integer(4);
  }
  return path;
}

bool Ledger::is_head(const std::string& hash) const {
  return database_.first("SELECT 1 FROM lines WHERE head = ?", {hash}).has_value();
}

void Ledger::rewind(const Rewind& rewind) {
  curve_.rewind(rewind);
  database_.execute("DELETE FROM round_ends WHERE round > ?", {rewind.round});
  database_.execute(
      "UPDATE updates SET undone = id NOT IN (SELECT id FROM updates WHERE line = ?1 ORDER BY id LIMIT ?2) WHERE line "
      "= ?1",
      {rewind.line, rewind.round});
}

void Ledger::delete_undone_rounds() {
  curve_.delete_undone();
  for (const Row& row :
       database_.query("SELECT hash FROM updates WHERE undone EXCEPT SELECT hash FROM updates WHERE NOT undone"))
    blobs_.retire(row.text(0));
  database_.execute("DELETE FROM updates WHERE undone");
}

std::vector<Line> Ledger::lines() const { return select_lines("ORDER BY id", {}); }

std::vector<Line> Ledger::listed_lines() const { return select_lines("WHERE listed ORDER BY id", {}); }

std::optional<Line> Ledger::unlisted_line_at(const std::string& head) const {
  std::vector<Line> found = select_lines("WHERE head = ? AND NOT listed LIMIT 1", {head});
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

std::vector<Line> Ledger::select_lines(std::string_view clause, const std::vector<SqlValue>& values) const {
  std::vector<Line> lines;
  for (const Row& row : database_.query(formatted("SELECT name, head, head_bytes FROM lines {}", clause), values)) {
    Line line{row.text(0), {row.text(1), row.integer(2)}};
    for (const Row& blob : database_.query("SELECT hash, bytes FROM bases WHERE line = ? ORDER BY id", {line.name})) {
      line.base.push_back({blob.text(0), blob.integer(1)});
    }
    line.chain = chain_of(line);
    lines.push_back(std::move(line));
  }
  return lines;
}

std::vector<ChainLink> Ledger::chain_of(const Line& line) const {
  // The chain goes out with every answer, so its list must stay far smaller than the snapshot that it saves.
  constexpr int64_t snapshot_bytes_per_link = 30'000;
  const int64_t links = std::clamp<int64_t>(line.head.bytes / snapshot_bytes_per_link, 16, 64);
  std::vector<ChainLink> chain;
  int64_t bytes = 0;
  for (const Row& row : database_.query(
           "SELECT from_head, to_head, hash, bytes FROM updates WHERE line = ? AND NOT undone ORDER BY id DESC LIMIT ?",
           {line.name, links})) {
    bytes += row.integer(3);
    // A rollback can lead to a round whose updates have been deleted.
    if (!blobs_.is_published(row.text(2))) break;
    if (bytes >= line.head.bytes || row.text(1) != (chain.empty() ? line.head.hash : chain.back().from)) break;
    chain.push_back({row.text(0), row.text(1), {row.text(2), row.integer(3)}});
  }
  std::ranges::reverse(chain);
  return chain;
}

}  // namespace lullwork
