// The linker uses this fake trainer in place of a child process. It spends simulated time and makes up its deltas, but
// it aggregates with the real arithmetic, so that volunteers can follow the real update chain.
#include <deque>

#include "core/base/binary.h"
#include "core/base/process/child_process.h"
#include "core/base/process/signals.h"
#include "core/crypto/sha256.h"
#include "core/jobs/comparison.h"
#include "core/jobs/job_json.h"
#include "core/jobs/trainer_messages.h"
#include "core/tensors/updates/aggregate.h"
#include "tests/simulation/machine.h"

namespace lullwork {
namespace {

constexpr int killed_status = 137;
constexpr int64_t steps_per_job = 3;

struct FakeTrainer {
  std::stop_source death;
  std::deque<TrainerEvent> events = {TrainerReady{"cpu", "fp32"}};
  TrainerRequest request;
  // The inputs are read as the job begins. On a real PC, their check has just brought them into memory.
  std::map<Hash, std::string> inputs;
};

std::map<const ChildProcess*, FakeTrainer>& fake_trainers() {
  static std::map<const ChildProcess*, FakeTrainer> all;
  return all;
}

Random random_from(const std::string& text) { return Random(number_at<uint64_t>(from_hex(sha256(text).hex()), 0)); }

// The deltas of one round have a component in common, as honest deltas do.
JobOutput train(const TrainJob& job) {
  Random common = random_from(job.model.weights.hex());
  Random own = random_from(job_to_text(job));
  const double expected_norm = screening_of(job).expected_norm;
  TensorSet delta = zeros(job.trained_layout());
  for (auto& [name, tensor] : delta) {
    for (float& value : tensor.values)
      value = static_cast<float>(expected_norm * (common.uniform() + own.uniform() - 1));
  }
  return {{{"delta", encode_delta(delta)}}, {{"loss", 3}}};
}

JobOutput aggregate_round(const AggregateJob& job, const std::map<Hash, std::string>& blobs) {
  const auto any = [&](const std::optional<Hash>& hash) { return hash ? std::string_view(blobs.at(*hash)) : ""; };
  AggregateInputs inputs{blobs.at(job.weights),        any(job.momentum_blob),          any(job.residual_blob), {},
                         static_cast<float>(job.rate), static_cast<float>(job.momentum)};
  for (const WeightedDelta& delta : job.deltas)
    inputs.deltas.emplace_back(CodedDelta(blobs.at(delta.blob)), 1 / static_cast<float>(job.deltas.size()));
  JobOutput output;
  // On one thread, the parts come in order.
  const auto append = [&](const std::string& name, int64_t, std::string_view bytes) { output.blobs[name] += bytes; };
  output.blobs["update"] = aggregate(inputs, 1, append, [](int64_t) {});
  return output;
}

JobOutput output_of(const FakeTrainer& trainer, const Machine& machine) {
  const TrainerRequest& request = trainer.request;
  const std::map<Hash, std::string>& blobs = trainer.inputs;
  for (const auto& [hash, file] : request.files) {
    if (!blobs.contains(hash)) fail("Cannot read {}.", file.string());
    if (sha256(blobs.at(hash)) != hash) machine.world.break_invariant(machine.name + " computed on a damaged blob.");
  }
  if (const auto* job = std::get_if<TrainJob>(&request.job)) return train(*job);
  if (const auto* job = std::get_if<AggregateJob>(&request.job)) return aggregate_round(*job, blobs);
  return {.scores = {{"loss", 3}, {"tokens", 1}, {"tokens_per_second", machine.tokens_per_second}}};
}

TrainerEvent finish(const FakeTrainer& trainer, const Machine& machine) {
  try {
    const JobOutput output = output_of(trainer, machine);
    TrainerDone done{.scores = output.scores};
    for (const auto& [name, bytes] : output.blobs) {
      write_file(trainer.request.output_folder / name, bytes);
      done.blobs.push_back(name);
    }
    return done;
  } catch (const Error& error) {
    return TrainerFailed{error.what()};
  }
}

double seconds_of(const Job& job, const Machine& machine) {
  const auto* const training = std::get_if<TrainJob>(&job);
  if (training == nullptr) return 0.5;
  return static_cast<double>(row_count(training->rows) * training->model.shape.context) / machine.tokens_per_second;
}

}  // namespace

ChildProcess::ChildProcess(const Command& command) {
  if (command.program.filename() != "lullwork-trainer") fail("A simulated PC has no {}.", command.program.string());
  fake_trainers()[this] = {};
}

ChildProcess::~ChildProcess() { fake_trainers().erase(this); }

// The line is passed by value because the header declares it so.
bool ChildProcess::write_line(std::string line) const {  // NOLINT(performance-unnecessary-value-param)
  if (decode_pace(line)) return true;
  FakeTrainer& trainer = fake_trainers().at(this);
  trainer.request = decode_request(line);
  trainer.inputs.clear();
  for (const auto& [hash, file] : trainer.request.files) {
    if (std::filesystem::exists(file)) trainer.inputs[hash] = read_file(file);
  }
  for (int64_t step = 1; step <= steps_per_job; ++step)
    trainer.events.emplace_back(TrainerProgress{step, steps_per_job});
  trainer.events.emplace_back(TrainerDone{});
  return true;
}

std::optional<std::string> ChildProcess::read_line(double /*timeout_seconds*/) {
  Machine& machine = *Machine::current();
  FakeTrainer& trainer = fake_trainers().at(this);
  const TrainerEvent event = std::move(trainer.events.at(0));
  trainer.events.pop_front();
  if (std::holds_alternative<TrainerProgress>(event)) {
    const CombinedStop stop(trainer.death.get_token(), machine.life());
    machine.world.scheduler.sleep(seconds_of(trainer.request.job, machine) / steps_per_job, stop.token());
    if (!machine.world.faults_stopped && machine.faults.steps_until_trainer_dies-- == 0) {
      machine.count_fault("killed trainers");
      kill();
    }
  }
  output_ended_ = trainer.death.stop_requested() || !machine.is_up();
  if (output_ended_) return std::nullopt;
  return encode_event(std::holds_alternative<TrainerDone>(event) ? finish(trainer, machine) : event);
}

void ChildProcess::ask_to_stop() const { kill(); }

void ChildProcess::kill() const { fake_trainers().at(this).death.request_stop(); }

std::optional<int> ChildProcess::wait(double /*timeout_seconds*/) { return killed_status; }

bool was_killed(int exit_status) { return exit_status == killed_status; }

}  // namespace lullwork
