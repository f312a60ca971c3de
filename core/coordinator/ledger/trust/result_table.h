// The result table holds what the checks know of each accepted result, and the fingerprints of the recent ones.
#pragma once

#include "core/coordinator/trust/checked_result.h"
#include "core/storage/database.h"

namespace lullwork {

class ResultTable {
 public:
  explicit ResultTable(Database& database) : database_(database) {}

  void add(const CheckedResult& result);
  // Stores a published update as a result of unit 0, so that screening notices a volunteer who sends it back.
  void add_update(const Fingerprint& fingerprint);
  // Saves the result's doubt, dispute and verdict. Nothing else about a result changes.
  void update(const CheckedResult& result);

  // Returns true if the result's volunteer has answered the same job before in this epoch, and either answer is late.
  bool is_repeat(const CheckedResult& result) const;
  // Returns the task's results in the order of their arrival.
  std::vector<CheckedResult> of_task(int64_t task) const;
  // Returns the latest results and updates of this epoch, newest first.
  std::vector<CheckedResult> latest(int64_t count) const;

 private:
  std::vector<CheckedResult> select(std::string_view clause, const std::vector<SqlValue>& values) const;

  Database& database_;
};

}  // namespace lullwork
