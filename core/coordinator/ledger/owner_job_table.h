// This table queues the jobs that the method wants run on the owner's trainer. A queued job keeps its inputs on disk.
#pragma once

#include "core/methods/method.h"
#include "core/storage/database.h"

namespace lullwork {

struct QueuedJob {
  int64_t id = 0;
  OwnerJob work;
};

class OwnerJobTable {
 public:
  explicit OwnerJobTable(Database& database) : database_(database) {}

  void push(const OwnerJob& work);
  std::optional<QueuedJob> first() const;
  // Returns false if the job was no longer queued.
  bool remove(int64_t id);
  void clear();

 private:
  Database& database_;
};

}  // namespace lullwork
