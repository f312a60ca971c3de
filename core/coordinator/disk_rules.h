// How much disk a project may take and needs, and how to find out what it has.
#pragma once

#include <cstdint>
#include <functional>

namespace lullwork {

struct DiskRules {
  int64_t quota_bytes = INT64_MAX;
  // What a round adds before it is published.
  int64_t round_bytes = 0;
  // With less free, the disk counts as full.
  int64_t least_free_bytes = 0;
  std::function<int64_t()> used_bytes = [] { return 0; };
  std::function<int64_t()> free_bytes = [] { return INT64_MAX; };
};

}  // namespace lullwork
