// For how much of the time do devices train on home connections? ./run bench link [CASE...]
#include <QCoreApplication>
#include <algorithm>
#include <fstream>
#include <list>

#include "core/architecture/model_weights.h"
#include "core/base/process/this_process.h"
#include "core/base/random.h"
#include "core/owner/admin/administration.h"
#include "core/owner/create/sized_settings.h"
#include "core/owner/host/hosted_project.h"
#include "core/tensors/files/safetensors.h"
#include "core/tensors/files/shard.h"
#include "core/tokenizer/tokenizer.h"
#include "tests/bench/link/shaped_link.h"
#include "tests/bench/link/timer.h"
#include "tests/bench/targets.h"
#include "tests/support/volunteers/fake_pc.h"

namespace lullwork {
namespace {

constexpr LinkShape home_link{.up = 10e6 / 8, .down = 50e6 / 8, .round_trip_seconds = 0.04};

// Creates a project with the defaults of `base`, and with enough full shards of random tokens for these rounds.
void make_project(const Path& folder, int devices, int rounds) {
  const ProjectSettings settings = preset_settings("base", 0, {{"volunteers", std::to_string(devices)}});
  const ModelShape& shape = settings.model;
  make_folder(folder);
  const BlobFolder blobs = ProjectFolder::blobs_in(folder);
  PreparedData data{.first_weights =
                        blobs.add(encode_safetensors(random_weights(shape, settings.recipe.deviation, 0))).hash};
  Shard shard{.row_length = shape.context + 1};
  shard.tokens.resize(max_shard_rows(shard.row_length, shape.vocabulary) * shard.row_length);
  Random random(0);
  for (Token& token : shard.tokens) token = {static_cast<uint32_t>(random.below(shape.vocabulary)), false, true};
  const auto another = [&]() -> RowRange {
    shard.tokens.front().id = static_cast<uint32_t>(data.training.size() + data.held_out.size());
    return {blobs.add(encode_shard(shard)).hash, 0, shard.rows()};
  };
  data.held_out = {another()};
  while (row_count(data.training) < rounds * settings.recipe.rows_per_step * settings.recipe.steps)
    data.training.push_back(another());
  ProjectFolder::initialise(folder, settings, data, Tokenizer::of_bytes());
}

struct TrainingSpan {
  std::string weights;
  double start = 0;
  double end = 0;
};

std::vector<TrainingSpan> read_spans(const Path& log) {
  std::vector<TrainingSpan> spans;
  std::ifstream file(log);
  for (TrainingSpan span; file >> span.weights >> span.start >> span.end;) spans.push_back(span);
  return spans;
}

// Returns the time at which the first device began each round.
std::vector<double> round_starts(const std::vector<TrainingSpan>& spans) {
  std::set<std::string> seen;
  std::vector<double> starts;
  for (const TrainingSpan& span : spans) {
    if (seen.insert(span.weights).second) starts.push_back(span.start);
  }
  return starts;
}

class Crowd {
 public:
  Crowd(int pcs, int gpus, int rounds) : devices_(pcs * gpus), rounds_(rounds) {
    const Path folder = scratch_.path() / "project";
    make_project(folder, devices_, rounds + 1);
    qputenv(timer_log_variable, log_.c_str());
    host_ = std::make_unique<HostedProject>(ProjectFolder(folder), HostOptions{}, log_nowhere);
    link_ = std::make_unique<ShapedLink>(host_->service().port(), home_link);
    // The volunteers are past probation, as most of a lasting crowd is. One unit in 16 is still audited.
    const Invite invite = Administration(folder)
                              .create_invite({.trusted = true}, formatted("https://127.0.0.1:{}", link_->port()))
                              .invite;
    for (int pc = 0; pc < pcs; ++pc) {
      VolunteerEdges edges = pcs_.emplace_back(gpus).edges();
      edges.adapt_trainer = [](TrainerOptions options) {
        options.program = sibling_program("timer_trainer");
        return options;
      };
      const Path home = scratch_.path() / std::to_string(pc);
      volunteers_.emplace_back(VolunteerOptions{.home = home, .overrides = {.pace = 1}, .edges = edges}).join(invite);
    }
  }

  // The fraction covers whole rounds, from the start of the first to the start of the one after the last.
  double fraction_in_training() {
    const std::vector<TrainingSpan> spans = wait_for_rounds();
    const std::vector<double> starts = round_starts(spans);
    const double seconds = starts.at(rounds_) - starts.front();
    double busy = 0;
    for (const TrainingSpan& span : spans) busy += std::max(0.0, std::min(span.end, starts.at(rounds_)) - span.start);
    const ProjectStatus status = host_->service().status();
    note(formatted(
        "A round takes {:.0f} s. Work that was aggregated, which leaves out audits, fills {:.1f}% of the time.",
        seconds / rounds_, 100 * static_cast<double>(status.tokens) / timer_tokens_per_second / (devices_ * seconds)));
    note(formatted("{} went up and {} down, the first snapshots included.", as_size(link_->bytes_up),
                   as_size(link_->bytes_down)));
    require(status.round == rounds_ && status.rejected == 0, "every round is aggregated, and no result is refused");
    return busy / (devices_ * seconds);
  }

 private:
  std::vector<TrainingSpan> wait_for_rounds() const {
    size_t begun = 0;
    for (const Stopwatch waited; waited.seconds() < 900 * (rounds_ + 1); sleep_for(1)) {
      std::vector<TrainingSpan> spans = read_spans(log_);
      if (round_starts(spans).size() > begun)
        note(formatted("Round {} begins after {:.0f} s.", ++begun, waited.seconds()));
      if (std::cmp_greater(begun, rounds_)) return spans;
    }
    fail("The rounds took too long. A volunteer says: {}", volunteers_.front().view().sentence);
  }

  int devices_;
  int rounds_;
  ScratchFolder scratch_;
  Path log_ = scratch_.path() / "stints";
  std::unique_ptr<HostedProject> host_;
  std::unique_ptr<ShapedLink> link_;
  std::list<FakePc> pcs_;
  std::list<Volunteer> volunteers_;
};

double percent_in_training(int pcs, int gpus, int rounds) {
  note(formatted("No GPU is used: a timer at {} tokens a second stands in for each of {} devices, on {} PCs.",
                 with_commas(static_cast<int64_t>(timer_tokens_per_second)), pcs * gpus, pcs));
  note("Each connection has 10 Mbit/s up, 50 down and 40 ms. The server's own connection has no limit.");
  return 100 * Crowd(pcs, gpus, rounds).fraction_in_training();
}

void eight() { at_least("8 devices, percent of the time in training", percent_in_training(8, 1, 2), 85); }

void one() { note(formatted("1 device trains {:.1f}% of the time.", percent_in_training(1, 1, 1))); }

// Each PC holds the weights in this machine's memory.
void thirty_two() { note(formatted("32 devices train {:.1f}% of the time.", percent_in_training(8, 4, 1))); }

}  // namespace
}  // namespace lullwork

int main(int argc, char** argv) {
  using namespace lullwork;
  const QCoreApplication application(argc, argv);
  return run_cases({{"8", eight}, {"1", one}, {"32", thirty_two}}, {argv + 1, argv + argc});
}
