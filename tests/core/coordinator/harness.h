// The Harness runs a coordinator on a real ledger with a real trainer. It stands in for the server's threads and for
// the volunteers, so that a test can drive them one step i a time.
#pragma once

#include <algorithm>

#include "core/jobs/comparison.h"
#include "core/owner/admin/administration.h"
#include "core/storage/stored_job.h"
#include "tests/support/checks.h"
#include "tests/support/ledger_database.h"
#include "tests/support/test_project.h"
#include "tests/support/volunteers/cheats.h"

namespace lullwork {

// The order of the keys and the project's secret decide who is audited and doubted, so both are the same in every run.
inline int keys_made = 0;

inline SigningKey next_key() { return SigningKey(formatted("{:032}", ++keys_made)); }

inline ProjectSetup seeded_setup(const TestProject& project) {
  ledger_database(project.folder().ledger_file()).execute("UPDATE trust SET secret = 1");
  return project.folder().setup(log_nowhere);
}

struct FakeVolunteer {
  Cheat cheat = Cheat::none;
  double speed = 100;
  SigningKey key = next_key();
  int64_t memory_bytes = 0;
  std::vector<double> group_speeds;

  const PublicKey& id() const { return key.public_key(); }
};

using FakeVolunteers = std::vector<FakeVolunteer>;

inline Trainer& trainer() {
  static Trainer one({.threads = 1});
  return one;
}

inline Trainer& bf16_trainer() {
  static Trainer one({.threads = 1, .precision = "bf16"});
  return one;
}

struct Harness {
  explicit Harness(int64_t rounds, Overrides settings = {}) : project(rounds, checked(std::move(settings))) {
    run_jobs();
  }
  Harness(const TestProject& seed, Overrides settings) : project(seed, std::move(settings)) { run_jobs(); }

  static Overrides checked(Overrides settings) {
    settings.insert(settings.begin(), {{"trust.checks", "on"}, {"recipe.adam_rate", "0.01"}, {"volunteers", "4"}});
    if (override_of(settings, "method") == "es") settings.erase(settings.begin() + 1);
    return settings;
  }

  // A secret picks the sampled audits, so one could come before what a test looks i, or go to its newcomer as a twin.
  void stop_sampled_audits() {
    setup.trust.audit_share = 1e-9;
    coordinator = std::make_unique<Coordinator>(setup);
  }

  std::string train(const Job& job) const {
    return read_file(setup.blobs.path_of(run_on_blobs(trainer(), job, setup.blobs, {}).blobs.at("delta").hash));
  }
  Fingerprint fingerprint(const std::string& delta) const {
    return fingerprint_of(CodedDelta(delta), coordinator->secret());
  }

  LeaseAnswer ask(const FakeVolunteer& who) const {
    return coordinator->lease({who.id(), {"cpu", who.speed, 20, who.memory_bytes, who.group_speeds}}, now).answer;
  }
  std::optional<Unit> lease(const FakeVolunteer& who) const {
    const std::optional<std::string> unit = ask(who).unit;
    return unit ? std::optional(open_unit(*unit, name)) : std::nullopt;
  }
  Unit must_lease(const FakeVolunteer& who) const { return open_unit(ask(who).unit.value_or(""), name); }

  JobOutput output_on(Trainer& device, const Job& job) const {
    TrainerRequest request{.job = job};
    for (const Hash& hash : input_blobs(job)) request.files[hash] = setup.blobs.path_of(hash);
    return run_in_memory(device, request, setup.blobs, {}, {});
  }

  // A cheat claims a fifth less than the true loss, swaps the scores of each pair, or negates the tensors that it
  // packs.
  JobOutput output_of(const Job& job, Cheat cheat = Cheat::none) const {
    JobOutput output = output_on(trainer(), job);
    if (cheat == Cheat::none) return output;
    if (output.scores.contains("loss")) output.scores["loss"] *= 0.8;
    for (int i = 0; output.scores.contains(std::to_string(i)); i += 2)
      std::swap(output.scores.at(std::to_string(i)), output.scores.at(std::to_string(i + 1)));
    for (auto& [part, bytes] : output.blobs) {
      const PackedTensors honest(bytes);
      const auto flipped = [&](const std::string& tensor_name) {
        Tensor tensor = honest.tensor(tensor_name);
        for (float& value : tensor.values) value = -value;
        return tensor;
      };
      bytes = pack(honest.layout(), flipped, std::get<PassJob>(job).bits);
    }
    return output;
  }

  Fingerprint replayed(Trainer& device, const Job& job) const {
    return fingerprint_of(job, output_on(device, job), coordinator->secret());
  }

  Receipt deliver_output(const FakeVolunteer& who, const Unit& unit, const JobOutput& output) const {
    check_output(unit.job, output);
    Result result{.unit = unit.id, .scores = output.scores};
    for (const auto& [part, bytes] : output.blobs) result.blobs[part] = setup.blobs.add(bytes);
    return open_receipt(coordinator->leases().accept({who.id(), result}, sign(who.key, name, result), now,
                                                     fingerprint_of(unit.job, output, coordinator->secret())),
                        name);
  }

  Receipt deliver(const FakeVolunteer& who, const Unit& unit) {
    if (unit.other_precision) return deliver_output(who, unit, output_on(bf16_trainer(), unit.job));
    if (!std::holds_alternative<TrainJob>(unit.job)) return deliver_output(who, unit, output_of(unit.job, who.cheat));
    const std::string delta = delta_by(
        who.cheat, std::get<TrainJob>(unit.job),
        {[&](const TrainJob& job) { return train(job); }, [&] { return honest_delta; }, [&] { return last_update; }});
    if (who.cheat == Cheat::none) honest_delta = delta;
    const Result result{unit.id, {{"delta", setup.blobs.add(delta)}}, {{"loss", 1}}};
    return open_receipt(
        coordinator->leases().accept({who.id(), result}, sign(who.key, name, result), now, fingerprint(delta)), name);
  }

  OwnerJobDone run(const OwnerJob& work) const {
    const StoredOutput output = run_on_blobs(trainer(), work.job, setup.blobs, {});
    OwnerJobDone done{.tag = work.tag, .scores = output.scores, .ids = output.ids, .seconds = 0.01};
    for (const auto& [part, blob] : output.blobs) done.blobs[part] = blob.hash;
    return done;
  }

  void run_jobs() {
    while (const std::optional<QueuedJob> queued = coordinator->next_job()) {
      const OwnerJobDone done = run(queued->work);
      std::optional<Fingerprint> update;
      if (const auto* aggregate = std::get_if<AggregateJob>(&queued->work.job)) {
        last_aggregate = *aggregate;
        last_update = read_file(setup.blobs.path_of(done.blobs.at("update")));
        update = fingerprint(last_update);
      }
      coordinator->finish_job(queued->id, done, now, update);
    }
  }

  // Returns false if no task was waiting for a replay.
  bool replay_one() {
    const std::optional<Lease> wanted = coordinator->next_replay(now);
    if (!wanted) return false;
    if (server_can_replay) {
      Replays replays{replayed(trainer(), wanted->job)};
      if (!coordinator->finish_replay(wanted->task, replays, now)) return true;
      if (server_has_bf16) {
        replays.second = replayed(bf16_trainer(), wanted->job);
        coordinator->finish_replay(wanted->task, replays, now);
        return true;
      }
    }
    coordinator->decline_replay(wanted->task, "It is too slow.", now);
    return true;
  }

  void run_replays() {
    while (server_keeps_up && replay_one()) continue;
  }

  // Every volunteer asks for a unit, then all deliver, and then the server runs its jobs and replays.
  void step(const FakeVolunteers& volunteers) {
    std::vector<std::pair<const FakeVolunteer*, Unit>> held;
    for (const FakeVolunteer& volunteer : volunteers) {
      if (const std::optional<Unit> unit = lease(volunteer)) held.emplace_back(&volunteer, *unit);
    }
    for (const auto& [volunteer, unit] : held) error_of([&] { deliver(*volunteer, unit); });
    run_jobs();
    run_replays();
    coordinator->tick(++now);
  }

  void play(const FakeVolunteers& volunteers, int64_t until_round = INT64_MAX) {
    for (int turn = 0; !status().finished() && status().round < until_round; ++turn) {
      if (turn == 200) fail("The project has stalled in round {}.", status().round);
      step(volunteers);
    }
  }

  FakeVolunteers trusted(int count) {
    FakeVolunteers volunteers(count);
    const NewInvite made = owner.create_invite({.trusted = true}, "https://poems.example");
    for (const FakeVolunteer& volunteer : volunteers)
      coordinator->admission().redeem({volunteer.id(), {made.invite.secret}});
    return volunteers;
  }

  ProjectStatus status() const { return coordinator->status(); }
  VolunteerRecord record_of(const FakeVolunteer& who) {
    const std::vector<VolunteerRecord> all = owner.volunteers();
    return *std::ranges::find(all, who.id(), &VolunteerRecord::key);
  }
  std::string log_of(const FakeVolunteer& who) {
    std::string text;
    for (const AuditEntry& entry : owner.audit_log(who.id().hex())) text += entry.event + ": " + entry.detail + "\n";
    return text;
  }
  int64_t count_in_log(const std::string& event) {
    return std::ranges::count(owner.audit_log(), event, &AuditEntry::event);
  }

  TestProject project;
  ProjectSetup setup = seeded_setup(project);
  PublicKey name = setup.key_chain.name();
  std::unique_ptr<Coordinator> coordinator = std::make_unique<Coordinator>(setup);
  Administration owner{project.folder().path()};
  double now = 0;
  bool server_can_replay = true;
  bool server_has_bf16 = true;
  bool server_keeps_up = true;
  std::string honest_delta;
  std::string last_update;
  AggregateJob last_aggregate;
};

}  // namespace lullwork
