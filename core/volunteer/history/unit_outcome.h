// A UnitOutcome says what has become of a unit that the volunteer leased. Its names are stored in the history.
#pragma once

#include <array>
#include <cstdint>

#include "core/base/enum_names.h"

namespace lullwork {

enum class UnitOutcome : uint8_t {
  training,
  // The unit is finished, and its result is kept until the receipt comes.
  uploading,
  accepted,
  // The result has a receipt, but the project has not decided on its credit yet.
  pending,
  rejected,
  // The volunteer handed the unit back.
  returned,
  // The lease was lost while work on the unit was stopped.
  interrupted,
  failed,
  // The history holds a name that this Lullwork does not know.
  unknown
};

constexpr auto enum_names(UnitOutcome /*tag*/) {
  return std::array{"training", "uploading",   "accepted", "pending", "rejected",
                    "returned", "interrupted", "failed",   "unknown"};
}

}  // namespace lullwork
