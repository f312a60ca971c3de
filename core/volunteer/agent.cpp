#include "core/volunteer/agent.h"

#include "core/base/durable_files.h"
#include "core/base/this_process.h"
#include "core/crypto/sha256.h"
#include "core/net/retry.h"
#include "core/protocol/refusal.h"
#include "core/storage/stored_job.h"
#include "core/volunteer/heartbeat.h"
#include "core/volunteer/history.h"
#include "core/volunteer/home.h"
#include "core/volunteer/input_fetcher.h"

namespace lullwork {
namespace {

constexpr int max_failures = 5;
constexpr double wait_seconds = 20;
constexpr double rest_seconds = 600;

class Agent {
 public:
  Agent(const AgentOptions& options, std::stop_token stop)
      : options_(options),
        stop_(std::move(stop)),
        home_(options.home),
        lock_(home_.folder()),
        identity_(home_.identity()),
        // Two PCs that share an identity must not take each other's leases. The hash keeps the PC's name private.
        device_name_(options.device.id + "@" + sha256(identity_.seed() + host_name()).substr(0, 8)),
        history_(home_.history_file()),
        cache_(home_.cache_of(project())),
        client_(options.invite, options.make_transport, stop_),
        fetcher_(cache_, [this](const BlobRef& blob) { download(blob); }, options.log) {
    cache_.clear_incoming();
    history_.mark_interrupted();
    options_.on_history_changed();
  }

  void work_to_the_end() {
    show(Activity::connecting, formatted("Connecting to {}.", options_.invite.origin));
    manifest_ = retrying([&] { return client_.manifest(); });
    connected_ = true;
    history_.remember_project(options_.invite, manifest_.name);
    options_.log(formatted("Joined \"{}\" with {}.", manifest_.name, options_.device.name));
    for (HistoryEntry& entry : history_.awaiting_receipt(project())) {
      counting_failures([&] { recording_failure(entry, [&] { deliver(entry); }); });
    }
    while (!manifest_.finished) counting_failures([&] { take_turn(); });
    cache_.keep_only({});
  }

  // The device comes first: the gamer should not wait for the network to get it back.
  void leave() {
    heartbeat_.reset();
    trainer_.reset();
    try {
      if (connected_ && !manifest_.finished) client_.release(identity_, {device_name_});
    } catch (const Error& error) {
      options_.log(formatted("Could not tell the project that this device is leaving. {}", error.what()));
    }
  }

 private:
  const std::string& project() const { return options_.invite.project_key; }

  void show(Activity activity, std::string sentence, double unit_done = 0) {
    options_.on_status({activity, std::move(sentence), unit_done, speed_});
  }

  template <class Attempt>
  std::invoke_result_t<Attempt> retrying(const Attempt& attempt) {
    const RetryListener listener = [&](const NetworkError& error, double wait) {
      const std::string sentence = formatted("{} Trying again in {:.0f} s.", error.what(), std::max(1.0, wait));
      options_.log(sentence);
      show(Activity::connecting, sentence);
    };
    return with_retries(stop_, listener, attempt);
  }

  // A PC that can never finish a unit must not download for ever.
  void counting_failures(const std::function<void()>& work) {
    try {
      work();
    } catch (const Hopeless&) {
      throw;
    } catch (const std::runtime_error& error) {
      leave();
      if (++failures_ == max_failures) fail("Stopped after {} failures in a row. {}", failures_, error.what());
      options_.log(error.what());
      show(Activity::waiting, formatted("{} Trying again shortly.", error.what()));
      if (!sleep_for(backoff_seconds(failures_), stop_)) throw Stopped();
    }
  }

  void take_turn() {
    Trainer& trainer = ready_trainer();
    const Stopwatch asked;
    const Assignment assignment = retrying([&] {
      // The first request is answered at once, so that the reason for a wait can be shown during it.
      return client_.lease(identity_, {device_name_, speed_, waiting_ ? wait_seconds : 0});
    });
    manifest_ = assignment.manifest;
    if (assignment.unit) {
      waiting_ = false;
      work_on(*assignment.unit, trainer);
    } else if (assignment.too_slow) {
      rest(assignment.reason);
    } else if (!manifest_.finished) {
      show(Activity::waiting, assignment.reason);
      if (waiting_) {
        options_.log(assignment.reason);
        // A server that does not hold requests must not be asked without pause.
        sleep_for(1 - asked.seconds(), stop_);
      }
      waiting_ = true;
    }
  }

  // The PC may only have been busy, and a new trainer is measured anew.
  void rest(const std::string& reason) {
    if (options_.give_up_if_too_slow) throw Hopeless(reason + " Choose a smaller model.");
    trainer_.reset();
    options_.log(reason);
    show(Activity::waiting, reason);
    if (!sleep_for(rest_seconds, stop_)) throw Stopped();
  }

  Trainer& ready_trainer() {
    if (trainer_) return *trainer_;
    show(Activity::measuring, formatted("Measuring the speed of {}.", options_.device.name));
    const int threads = options_.threads > 0 ? options_.threads : std::max(1, usable_cores() / 2);
    Trainer& trainer =
        trainer_.emplace(TrainerOptions{options_.device.gpu_uuid(), threads, options_.pace, true}, stop_);
    speed_ = run_on_blobs(trainer, MeasureJob{manifest_.model}, cache_, stop_).scores.at("tokens_per_second");
    return trainer;
  }

  void work_on(const Unit& unit, Trainer& trainer) {
    HistoryEntry entry{.project = project(),
                       .unit = unit.id,
                       .round = unit.round,
                       .device = options_.device.name,
                       .tokens = unit.tokens,
                       .started = unix_time(),
                       .outcome = outcome::training};
    history_.add(entry);
    options_.on_history_changed();
    heartbeat_.emplace(options_.invite, options_.make_transport, identity_, unit);
    recording_failure(entry, [&] {
      fetch_inputs(unit);
      const Stopwatch training;
      entry.result = sign(identity_, project(), train(unit, trainer));
      entry.seconds = training.seconds();
      speed_ = (speed_ + (static_cast<double>(std::max<int64_t>(1, unit.tokens)) / entry.seconds)) / 2;
      record(entry, outcome::uploading, "");
      deliver(entry);
    });
    heartbeat_.reset();
  }

  void recording_failure(HistoryEntry& entry, const std::function<void()>& work) {
    try {
      work();
    } catch (const Stopped&) {
      // A finished result stays as it is, and is sent at the next start.
      if (entry.result.empty()) record(entry, outcome::returned, "Paused before it was done.");
      throw;
    } catch (const Refusal& refusal) {
      record(entry, entry.result.empty() ? outcome::failed : outcome::rejected, refusal.what());
      throw;
    } catch (const std::exception& error) {
      record(entry, outcome::failed, error.what());
      throw;
    }
  }

  void fetch_inputs(const Unit& unit) {
    std::set<std::string> needed;
    for (const BlobRef& blob : unit.inputs) {
      fetcher_.fetch(blob, manifest_);
      needed.insert(blob.hash);
    }
    cache_.keep_only(needed);
  }

  void download(const BlobRef& blob) {
    retrying([&] {
      show(Activity::downloading, formatted("Downloading {} bytes.", with_commas(blob.bytes)));
      client_.download(blob, cache_, [&](int64_t) { note_progress(); });
    });
  }

  Result train(const Unit& unit, Trainer& trainer) {
    const std::string sentence =
        formatted("Training unit {} of round {}: {} tokens.", unit.id, unit.round, with_commas(unit.tokens));
    options_.log(sentence);
    show(Activity::training, sentence);
    StoredOutput output = run_on_blobs(trainer, unit.job, cache_, stop_, [&](double done) {
      note_progress();
      show(Activity::training, sentence, done);
    });
    return {unit.id, std::move(output.blobs), std::move(output.scores)};
  }

  void deliver(HistoryEntry& entry) {
    const auto [receipt, envelope] = retrying([&] {
      show(Activity::uploading, formatted("Uploading unit {}.", entry.unit), 1);
      return client_.deliver(entry.result, cache_, [&](int64_t) { note_progress(); });
    });
    entry.receipt = envelope;
    if (receipt.credit == "earned") {
      record(entry, outcome::accepted, receipt.late ? "It earned credit, but came too late for its round." : "");
    } else {
      record(entry, receipt.credit == "pending" ? outcome::pending : outcome::rejected, "");
    }
    options_.log(formatted("Unit {}: {}.", entry.unit, entry.outcome));
    failures_ = 0;
  }

  void record(HistoryEntry& entry, const char* outcome, const std::string& reason) {
    entry.outcome = outcome;
    entry.reason = reason;
    history_.update(entry);
    options_.on_history_changed();
  }

  void note_progress() {
    if (heartbeat_) heartbeat_->note_progress();
  }

  const AgentOptions& options_;
  std::stop_token stop_;
  Home home_;
  FolderLock lock_;
  SigningKey identity_;
  std::string device_name_;
  History history_;
  BlobFolder cache_;
  ProjectClient client_;
  InputFetcher fetcher_;
  std::optional<Trainer> trainer_;
  std::optional<Heartbeat> heartbeat_;
  Manifest manifest_;
  double speed_ = 0;
  int failures_ = 0;
  bool connected_ = false;
  bool waiting_ = false;
};

}  // namespace

bool donate(const AgentOptions& options, const std::stop_token& stop) {
  Agent agent(options, stop);
  try {
    agent.work_to_the_end();
    return true;
  } catch (const Stopped&) {
    agent.leave();
    return false;
  } catch (const Hopeless&) {
    agent.leave();
    throw;
  }
}

}  // namespace lullwork
