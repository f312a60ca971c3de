// The divergence table has a single row, which says whether training has diverged and what was done about it.
#pragma once

#include "core/storage/database.h"

namespace lullwork {

struct DivergenceRecord {
  // The reason is empty unless training has diverged.
  std::string reason;
  // True if the project paused by itself. That lasts through a rollback, until the owner resumes the project.
  bool paused_itself = false;
  // Losses before this round are ignored, because the owner has chosen to go on in spite of them.
  int64_t first_watched_round = 0;
  // The method's own advice takes the place of the usual one.
  std::string advice = {};
};

class DivergenceTable {
 public:
  explicit DivergenceTable(Database& database) : database_(database) {}

  DivergenceRecord read() const;
  void save(const DivergenceRecord& record);

 private:
  Database& database_;
};

}  // namespace lullwork
