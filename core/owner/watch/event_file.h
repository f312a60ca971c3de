// Keeps a TensorBoard event file in step with a project's metrics. The step of each point is its round.
#pragma once

#include <fstream>

#include "core/coordinator/ledger/ledger.h"

namespace lullwork {

class EventFile {
 public:
  explicit EventFile(Path folder) : folder_(std::move(folder)) {}

  // Appends the metrics that are new. The first call writes a whole new file, and so does the first after a rollback
  // or a failure.
  void follow(const Ledger& ledger);

 private:
  void begin_file();

  Path folder_;
  std::ofstream file_;
  std::optional<int64_t> epoch_;
  int64_t last_id_ = 0;
};

}  // namespace lullwork
