// These functions limit what a project may ask of a volunteer. Every limit follows from the model's shape, so none
// depends on what the project claims.
#pragma once

#include "core/platform/devices.h"
#include "core/protocol/messages/project_messages.h"
#include "core/protocol/messages/work_messages.h"

namespace lullwork {

// A unit's size is limited because the trainer holds all of its rows at once.
constexpr int64_t max_unit_tokens = int64_t{1} << 28;

// These two throw an Error if a blob is larger than the manifest's model allows.
void require_bounded(const Manifest& manifest);
void require_bounded(const Unit& unit, const Manifest& manifest);

struct ResourceNeeds {
  // Only the disk space and the GPU memory are filled in.
  Costs costs;
  // These are the bytes of the PC's own memory that are needed when a GPU trains, and when the CPU does.
  int64_t memory_beside_gpu = 0;
  int64_t memory_for_cpu = 0;
};

// These return the needs of the smallest unit, and of a given one. The arguments must have passed require_bounded().
ResourceNeeds needs_of(const Manifest& manifest);
ResourceNeeds needs_of(const Unit& unit, const Manifest& manifest);

// Returns why a PC with this much memory cannot meet the needs. Returns "" if it can, or if its memory is unknown
// (zero).
std::string lack_of_memory(const ResourceNeeds& needs, const DeviceInfo& device, int64_t pc_memory);

// Chooses among the unit's upcoming shards. It takes no more of them than a unit like this one could read.
std::vector<BlobRef> shards_to_prefetch(const Unit& unit);

}  // namespace lullwork
