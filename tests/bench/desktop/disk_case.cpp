// This case counts what the real app and its trainer write in twelve rounds, which is an hour of five-minute rounds.
#include <cmath>

#include "core/base/clock.h"
#include "core/models/recipes/presets.h"
#include "core/tensors/files/shard.h"
#include "tests/bench/desktop/bench.h"
#include "tests/support/processes.h"

namespace lullwork {
namespace {

constexpr int64_t rounds = 12;
constexpr double gpu_tokens_an_hour = 20'000 * 3600.0;

// These rounds have next to no rows, so the shards that a GPU would get through are added by calculation.
double shard_bytes_an_hour() {
  const Shard sample{.row_length = 1025, .tokens = std::vector<Token>(size_t{1025} * 100)};
  return gpu_tokens_an_hour * static_cast<double>(encode_shard(sample).size()) / (1024 * 100);
}

}  // namespace

void disk_case(DesktopFixture& fixture) {
  // The model has as many weights as `base`, in matrices so thin that a CPU can train them.
  TestProject project(1, {{"model.layers", "64"},
                          {"model.width", "32"},
                          {"model.feed_forward", "20800"},
                          {"model.context", "4"},
                          {"recipe.steps", "2"},
                          {"recipe.rows_per_step", "1"},
                          {"recipe.sample_rows", "1"},
                          {"tokens", "1e6"}});
  project.serve();
  const int64_t weights = project.status().parameters;
  require(weights >= element_count(model_layout(find_preset("base").shape)), "the model is as large as base");
  const Path home = project.scratch() / "home";
  prepare_home(home, project.invite(), [](Preferences& preferences) {
    preferences.intensity = Intensity::full;
    // A unit here trains for a few seconds, and may write in them what it could in five minutes.
    preferences.checkpoint_gb_per_hour *= 100;
  });
  const FixtureProcess app(fixture.app(home, {"--always"}));
  for (int64_t round = 1; round <= rounds; ++round) {
    for (const Stopwatch waited; project.status().accepted < round; sleep_for(0.2)) {
      if (waited.seconds() > 300) fail("Round {} took over five minutes.", round);
    }
  }

  // A trainer's count joins its parent's only when it ends.
  int64_t bytes = process_figure(app.id(), "io", "write_bytes");
  for (const int64_t trainer : trainers_of(app.id())) bytes += process_figure(trainer, "io", "write_bytes");
  const ProjectStatus status = project.status();
  require(bytes >= status.bytes_up + status.bytes_down, "the count covers all that was downloaded and uploaded");
  note(formatted("{} weights: {} written, the first download included, and {} more for a GPU's shards",
                 with_commas(weights), as_size(bytes), as_size(std::llround(shard_bytes_an_hour()))));
  below("Written in an hour of five-minute rounds", (static_cast<double>(bytes) + shard_bytes_an_hour()) / 1e9, 5,
        "GB");
}

}  // namespace lullwork
