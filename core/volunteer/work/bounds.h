// What a project may ask of a volunteer. All of it follows from the model's shape, and none from the project's word.
#pragma once

#include "core/platform/devices.h"
#include "core/protocol/messages/project_messages.h"
#include "core/protocol/messages/work_messages.h"

namespace lullwork {

// The trainer holds all of a unit's rows at once.
constexpr int64_t max_unit_tokens = int64_t{1} << 28;

// Both refuse a blob that is larger than the manifest's model allows.
void require_bounded(const Manifest& manifest);
void require_bounded(const Unit& unit, const Manifest& manifest);

struct Needs {
  // Only its disk and GPU memory are filled in.
  Costs costs;
  // Of the PC's own memory, when a GPU trains and when the CPU does.
  int64_t memory_beside_gpu = 0;
  int64_t memory_for_cpu = 0;
};

// For the smallest unit, and for a given one. Both must be bounded.
Needs needs_of(const Manifest& manifest);
Needs needs_of(const Unit& unit, const Manifest& manifest);

// Why a PC with this much memory cannot meet the needs. Empty if it can, or if its memory is unknown.
std::string lack_of_memory(const Needs& needs, const DeviceInfo& device, int64_t pc_memory);

// Of the unit's upcoming shards: no more than a unit like it could read.
std::vector<BlobRef> worth_fetching_ahead(const Unit& unit);

}  // namespace lullwork
