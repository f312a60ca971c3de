// How many of a round's open rows go to one device, so that all who are online finish together.
#pragma once

#include <cstdint>
#include <vector>

#include "core/methods/common/unit_time.h"

namespace lullwork {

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

// A unit's rows for each device of a crew, or for as many of the first as get the fewest rows. Empty if that is one.
std::vector<int64_t> split_among(std::vector<double> speeds, int64_t rows, int64_t min_rows);

}  // namespace lullwork
