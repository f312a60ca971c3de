// Estimates what a project asks of one volunteer.
#pragma once

#include "core/models/recipe.h"
#include "core/protocol/project_messages.h"

namespace lullwork {

struct Workload {
  ModelShape model;
  Recipe recipe;
  // The crowd that shares a round.
  int64_t volunteers = 1;
};

// Without a measured round, it assumes a mid-range card on a 20 Mbit/s line.
Costs estimate_costs(const Workload& workload, std::optional<double> measured_round_seconds);

}  // namespace lullwork
