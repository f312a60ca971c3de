#include "core/coordinator/trust/referee.h"

#include "core/storage/stored_job.h"

namespace lullwork {
namespace {

// No CPU comes nearer than this to the card that training_seconds() assumes.
constexpr double least_cpu_slowness = 50;
// A second replay may take this many times `replay_seconds`, because many devices only emulate bf16.
constexpr double second_replay_slowness = 10;

constexpr int max_doublings = 4;

[[noreturn]] void fail_as_too_slow() { fail("The server's own trainer would take too long to replay it."); }

void require_in_time(double seconds, double limit) {
  if (seconds > limit) fail_as_too_slow();
}

// The first steps are the slowest, so it is zero until a tenth of the limit has passed.
double expected_seconds(const Stopwatch& watch, double share_done, double limit) {
  if (watch.seconds() < limit / 10) return 0;
  return watch.seconds() / (share_done > 0 ? share_done : 1);
}

}  // namespace

Referee::Referee(SharedCoordinator& shared, ProjectSetup setup, TrainerOptions options, double idle_seconds)
    : shared_(shared), setup_(std::move(setup)), options_(std::move(options)), idle_seconds_(idle_seconds) {
  options_.background = true;
  options_.check = true;
  if (options_.device.is_cpu()) least_seconds_a_token_ = least_cpu_slowness * training_seconds(setup_.model, 1);
}

Fingerprint Referee::replay(Trainer& trainer, const Lease& lease, const std::stop_token& stop,
                            const ProgressCallback& progress) {
  if (!trainer.ready().fault.empty()) fail("The server's own device fails its self-test. {}", trainer.ready().fault);
  // On a damaged input, the replay would differ from every honest result.
  setup_.blobs.require_sound(input_blobs(lease.job));
  TrainerRequest request{.job = lease.job};
  for (const std::string& hash : input_blobs(lease.job)) request.files[hash] = setup_.blobs.path_of(hash);
  const JobOutput output = run_in_memory(trainer, request, setup_.blobs, stop, progress);
  // A replay can take minutes, and a conviction must not rest on a bit that flipped meanwhile.
  setup_.blobs.require_sound(input_blobs(lease.job));
  check_output(lease.job, output);
  return fingerprint_of(lease.job, output, shared_.secret());
}

Fingerprint Referee::replay_first(const Lease& lease, const std::stop_token& stop) {
  const auto tokens = static_cast<double>(lease.tokens);
  const double limit = setup_.trust.replay_seconds;
  require_in_time(least_seconds_a_token_ * tokens, limit);
  if (replays_to_skip_ > 0 && lease.tokens >= slow_tokens_) {
    --replays_to_skip_;
    fail_as_too_slow();
  }
  Trainer& trainer = trainer_ ? *trainer_ : trainer_.emplace(options_, stop);
  precision_ = trainer.ready().precision;
  const Stopwatch watch;
  Fingerprint result = replay(trainer, lease, stop, [&](double share) {
    if (expected_seconds(watch, share, limit) <= limit) return;
    // The server may only have been busy. So the first slow replay skips nothing, and the next skip 1, 3, 7 and 15.
    replays_to_skip_ = (1 << std::min(slow_replays_++, max_doublings)) - 1;
    slow_tokens_ = lease.tokens;
    fail_as_too_slow();
  });
  slow_replays_ = 0;
  return result;
}

Fingerprint Referee::replay_second(const Lease& lease, const std::stop_token& stop) {
  // The device may not have the memory for two trainers.
  trainer_.reset();
  TrainerOptions options = options_;
  options.precision = second_replay_precision(precision_);
  // A GPU computes another precision with other hardware, which may be faulty. A CPU does not.
  options.check = !options.device.is_cpu();
  Trainer trainer(options, stop);
  const double limit = second_replay_slowness * setup_.trust.replay_seconds;
  const Stopwatch watch;
  return replay(trainer, lease, stop,
                [&](double share) { require_in_time(expected_seconds(watch, share, limit), limit); });
}

bool Referee::finish(int64_t task, const std::optional<Replays>& replays, const std::string& why_not) {
  return shared_.with([&](Coordinator& coordinator, double uptime) {
    return coordinator.finish_replay(task, replays, why_not, uptime);
  });
}

void Referee::settle(const Lease& lease, const std::stop_token& stop) {
  // Only the trainer's errors decline a replay. Those of the ledger go to the caller.
  const auto attempt = [&](const std::function<Fingerprint()>& run) -> std::optional<Fingerprint> {
    try {
      return run();
    } catch (const DamagedBlob& damage) {
      // The audit waits for the repair.
      shared_.with([&](Coordinator& coordinator, double uptime) { coordinator.report_damage(damage.hash(), uptime); });
      return std::nullopt;
    } catch (const Error& error) {
      trainer_.reset();
      finish(lease.task, std::nullopt, error.what());
      return std::nullopt;
    }
  };
  const std::optional<Fingerprint> first = attempt([&] { return replay_first(lease, stop); });
  if (!first || !finish(lease.task, Replays{*first}, "")) return;
  const std::optional<Fingerprint> second = attempt([&] { return replay_second(lease, stop); });
  if (second) finish(lease.task, Replays{*first, second}, "");
}

void Referee::replay_waiting(const std::stop_token& stop) {
  try {
    while (const auto lease =
               shared_.with([](Coordinator& coordinator, double uptime) { return coordinator.next_replay(uptime); })) {
      settle(*lease, stop);
      idle_ = {};
    }
    if (idle_.seconds() > idle_seconds_) trainer_.reset();
  } catch (const Stopped&) {
    throw;
  } catch (const std::exception& error) {
    setup_.log(formatted("Could not keep the books of an audit. {}", error.what()));
    sleep_for(5, stop);
  }
}

}  // namespace lullwork
