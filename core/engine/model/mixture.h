// Runs a layer's mixture of experts. No token is dropped, however many choose one expert.
#pragma once

#include "core/engine/model/expert_load.h"
#include "core/engine/model/tape.h"
#include "core/engine/model/weight.h"

namespace lullwork {

// Each list has one matrix for each expert.
struct Experts {
  const Weight* router = nullptr;
  std::vector<const Weight*> gate;
  std::vector<const Weight*> up;
  std::vector<const Weight*> down;
  // Each token goes through this many experts.
  int64_t chosen = 0;
};

// Turns (N, C) into (N, C). Without a `load`, the choices are not counted and the load-balancing loss is left out.
Variable mix_experts(Tape& tape, const Variable& input, const Experts& experts, const ExpertLoad* load, int64_t layer);

ExpertRoutes allocate_routes(Backend& backend, int64_t tokens, int64_t experts, int64_t chosen);

}  // namespace lullwork
