#include "core/coordinator/trust/referee.h"

#include "core/storage/stored_job.h"

namespace lullwork {
namespace {

// Every CPU is at least this many times slower than the card that training_seconds() assumes.
constexpr double min_cpu_slowdown = 50;
// A second replay may take this many times `replay_seconds`, because many devices only emulate bf16.
constexpr double second_replay_slowdown = 10;

// The number of replays to skip doubles at most this many times.
constexpr int max_doublings = 4;

[[noreturn]] void fail_as_too_slow() { fail("The server's own trainer would take too long to replay it."); }

void require_in_time(double seconds, double limit) {
  if (seconds > limit) fail_as_too_slow();
}

// The first steps are the slowest, so the estimate is zero until a tenth of the limit has passed.
double expected_seconds(const Stopwatch& watch, double fraction_done, double limit) {
  if (watch.seconds() < limit / 10) return 0;
  return watch.seconds() / (fraction_done > 0 ? fraction_done : 1);
}

TrainerOptions for_replays(TrainerOptions options) {
  options.background = true;
  options.check = true;
  return options;
}

}  // namespace

Referee::Referee(SharedCoordinator& shared, ProjectSetup setup, TrainerOptions options, double idle_seconds)
    : shared_(shared),
      setup_(std::move(setup)),
      trainer_(for_replays(std::move(options))),
      idle_seconds_(idle_seconds) {
  if (trainer_.options().device.is_cpu()) min_seconds_per_token_ = min_cpu_slowdown * training_seconds(setup_.model, 1);
}

Fingerprint Referee::replay(Trainer& trainer, const Lease& lease, const std::stop_token& stop,
                            const ProgressCallback& progress) {
  if (!trainer.ready().fault.empty()) fail("The server's own device fails its self-test. {}", trainer.ready().fault);
  // On a damaged input, the replay would differ from every honest result.
  setup_.blobs.require_intact(input_blobs(lease.job));
  TrainerRequest request{.job = lease.job};
  for (const Hash& hash : input_blobs(lease.job)) request.files[hash] = setup_.blobs.path_of(hash);
  const JobOutput output = run_in_memory(trainer, request, setup_.blobs, stop, progress);
  // A replay can take minutes, and a conviction must not rest on a bit that flipped meanwhile.
  setup_.blobs.require_intact(input_blobs(lease.job));
  check_output(lease.job, output);
  return fingerprint_of(lease.job, output, shared_.secret());
}

Fingerprint Referee::replay_first(const Lease& lease, const std::stop_token& stop) {
  const auto tokens = static_cast<double>(lease.tokens);
  const double limit = setup_.trust.replay_seconds;
  require_in_time(min_seconds_per_token_ * tokens, limit);
  if (replays_to_skip_ > 0 && lease.tokens >= slow_tokens_) {
    --replays_to_skip_;
    fail_as_too_slow();
  }
  Trainer& trainer = trainer_.get(stop);
  first_precision_ = trainer.ready().precision;
  const Stopwatch watch;
  Fingerprint result = replay(trainer, lease, stop, [&](double fraction) {
    if (expected_seconds(watch, fraction, limit) <= limit) return;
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
  trainer_.end();
  Trainer trainer(second_replay_options(trainer_.options(), first_precision_), stop);
  const double limit = second_replay_slowdown * setup_.trust.replay_seconds;
  const Stopwatch watch;
  return replay(trainer, lease, stop,
                [&](double fraction) { require_in_time(expected_seconds(watch, fraction, limit), limit); });
}

bool Referee::report(int64_t task, const Replays& replays) {
  return shared_.with(
      [&](Coordinator& coordinator, double uptime) { return coordinator.finish_replay(task, replays, uptime); });
}

void Referee::settle(const Lease& lease, const std::stop_token& stop) {
  // Only the trainer's errors decline a replay. Those of the ledger go to the caller.
  const auto attempt = [&](const std::function<Fingerprint()>& run) -> std::optional<Fingerprint> {
    try {
      return run();
    } catch (const DamagedBlob& damage) {
      // The audit waits for the repair.
      shared_.with(
          [&](Coordinator& coordinator, double uptime) { coordinator.damage().report(damage.hash(), uptime); });
      return std::nullopt;
    } catch (const Error& error) {
      trainer_.end();
      shared_.with([&](Coordinator& coordinator, double uptime) {
        coordinator.decline_replay(lease.task, error.what(), uptime);
      });
      return std::nullopt;
    }
  };
  const std::optional<Fingerprint> first = attempt([&] { return replay_first(lease, stop); });
  if (!first || !report(lease.task, Replays{*first})) return;
  const std::optional<Fingerprint> second = attempt([&] { return replay_second(lease, stop); });
  if (second) report(lease.task, Replays{*first, second});
}

void Referee::replay_waiting(const std::stop_token& stop) {
  try {
    while (const auto lease =
               shared_.with([](Coordinator& coordinator, double uptime) { return coordinator.next_replay(uptime); })) {
      settle(*lease, stop);
      trainer_.mark_used();
    }
    trainer_.end_if_idle_for(idle_seconds_);
  } catch (const Stopped&) {
    throw;
  } catch (const std::exception& error) {
    setup_.log(formatted("Could not record an audit in the ledger. {}", error.what()));
    sleep_for(5, stop);
  }
}

}  // namespace lullwork
