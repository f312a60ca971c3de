// The QuotaKeeper deletes old history to keep a project within its disk quota, and notices when that is not enough.
#pragma once

#include "core/coordinator/project_context.h"

namespace lullwork {

class QuotaKeeper {
 public:
  explicit QuotaKeeper(ProjectContext& context) : context_(context) {}

  // Measuring looks at every file, so this does it only once a round, and now and then while the quota is exceeded.
  void enforce(double uptime);
  bool is_exceeded() const { return is_exceeded_; }

 private:
  // Returns by how much the next round would exceed the quota.
  int64_t excess_bytes() const;
  // Returns false if there was nothing left to delete.
  bool delete_history(int64_t bytes, double uptime);

  ProjectContext& context_;
  bool is_exceeded_ = false;
  int64_t measured_round_ = -1;
  double measured_at_ = 0;
};

}  // namespace lullwork
