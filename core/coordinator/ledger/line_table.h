// The line table holds each line of weights: its head, its base, and the updates that led to the head.
#pragma once

#include "core/coordinator/ledger/blob_table.h"
#include "core/methods/method.h"

namespace lullwork {

class LineTable {
 public:
  LineTable(Database& database, BlobTable& blobs) : database_(database), blobs_(blobs) {}

  void set_head(const std::string& line, const BlobRef& head, const std::vector<BlobRef>& base,
                const std::optional<BlobRef>& update, bool listed);
  void rewind(const Rewind& rewind);
  // Deletes the updates that a rollback has set aside, and retires their blobs.
  void delete_undone();

  // Lines come in the order in which they were first published. The first is the project's model.
  std::vector<WeightLine> all() const;
  // Returns the lines that the manifest lists.
  std::vector<WeightLine> listed() const;
  std::optional<WeightLine> unlisted_with_head(const Hash& head) const;
  bool is_head(const Hash& hash) const;

  // Returns every update of the line, oldest first.
  std::vector<ChainLink> updates(const std::string& line) const;
  // Returns the updates that made this snapshot from the first weights of its line, newest first.
  std::vector<ChainLink> updates_leading_to(const Hash& snapshot) const;

 private:
  std::vector<WeightLine> select(std::string_view clause, const std::vector<SqlValue>& values) const;
  std::vector<ChainLink> chain_of(const WeightLine& line) const;

  Database& database_;
  BlobTable& blobs_;
};

}  // namespace lullwork
