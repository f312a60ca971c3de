// How many of a round's open rows go to one device, so that all who are online finish together.
#pragma once

#include <cstdint>
#include <vector>

namespace lullwork {

constexpr double max_unit_seconds = 600;

// Rows are counted per step.
struct CutRequest {
  int64_t open_rows = 0;
  int64_t min_rows = 0;
  // What one more row a step adds to the unit.
  int64_t tokens_per_row = 0;
  // In tokens a second: of this device, and of those that will ask next.
  double speed = 0;
  std::vector<double> other_speeds;
};

// Zero if the device could not finish the smallest unit in time.
int64_t rows_for(const CutRequest& request);

}  // namespace lullwork
