// The damage table lists the blobs that are missing or corrupt on the server's disk. No unit is issued while any is.
#pragma once

#include "core/storage/database.h"

namespace lullwork {

struct DamageRecord {
  Hash hash;
  // This says what the blob holds, once a repair has failed and the project needs the blob. Until then it is empty.
  std::string lost_content;
};

class DamageTable {
 public:
  explicit DamageTable(Database& database) : database_(database) {}

  // Returns true if the damage was not known yet.
  bool add(const Hash& hash);
  void mark_lost(const Hash& hash, const std::string& content);
  void remove(const Hash& hash);
  std::vector<DamageRecord> all() const;
  bool empty() const { return all().empty(); }

 private:
  Database& database_;
};

}  // namespace lullwork
