// These functions help a MethodSpec to choose a new project's defaults, and to estimate its costs.
#pragma once

#include "core/base/enum_names.h"
#include "core/methods/method_spec.h"

namespace lullwork {

// Says which weights are trained: all of them, or an adapter on the frozen model or on a 4-bit copy of it.
enum class TrainedWeights : uint8_t { full, lora, qlora };
constexpr auto enum_names(TrainedWeights /*tag*/) { return std::array{"full", "lora", "qlora"}; }

TrainedWeights default_trained_weights(const StartingPoint& start);
// Gives the model an adapter, unless all weights are trained. Throws an Error if the adapter would sit on random
// weights.
void add_adapter(ModelShape& model, TrainedWeights weights, const StartingPoint& start);

// Returns the number of held-out rows on which each point of the loss curve is measured.
int64_t curve_rows_for(const ModelShape& model);
// Sets the recipe that the default method would use for this budget and crowd.
void use_default_recipe(TrainingSettings& settings, const StartingPoint& start);

// Returns the product rounded to seven decimals, because people read it in project.toml.
double scaled_rate(double rate, double factor);
// Shortens the units until the project has `wanted_rounds`, since units that cannot see each other's work cost the most
// where rounds are few.
void shorten_units(TrainingSettings& settings, int64_t wanted_rounds);

// Where a round is one step, all of its units read the same shards, so a shard holds the rows of this many steps.
constexpr int64_t steps_in_shared_shard = 25;

// Every server needs room for the first weights, and for a snapshot's worth of updates or of unfinished output.
constexpr int64_t snapshots_of_any_server = 2;
// A chain also keeps weights, momentum and residual for its head, and for each earlier round that units may still use.
constexpr int64_t essential_chain_snapshots(int64_t rounds_in_use) {
  return snapshots_of_any_server + (3 * (1 + rounds_in_use));
}

}  // namespace lullwork
