// DiskRules say how much disk space a project needs and may take, and how to measure what it has.
#pragma once

#include <cstdint>
#include <functional>

namespace lullwork {

struct DiskRules {
  int64_t quota_bytes = INT64_MAX;
  // A round adds this much before it is published.
  int64_t round_bytes = 0;
  // The disk counts as full when it has less free space than this.
  int64_t min_free_bytes = 0;
  std::function<int64_t()> used_bytes = [] { return 0; };
  std::function<int64_t()> free_bytes = [] { return INT64_MAX; };
};

}  // namespace lullwork
