// Tests the methods generate and grpo as pure decisions, with a scripted crowd and a stand-in for the reward.
#include "core/base/random.h"
#include "tests/core/methods/method_run.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

constexpr int64_t prompt_count = 3000;
constexpr int64_t answer_length = 10;

MethodConfig config_for(int64_t tokens, double uplink_mbit) {
  return {.model = {256, 64, 2, 64, 4, 192},
          .recipe = {.steps = 2, .rows_per_step = 64, .sample_rows = 64},
          .tokens = tokens,
          .volunteers = 4,
          .first_weights = hash_of(1),
          .training = {{hash_of(2), 0, prompt_count}},
          .held_out = {{hash_of(3), 0, 100}},
          .prompts = {{{hash_of(2), hash_of(4)}, {hash_of(3), hash_of(5)}}, 10, true, 0.05, uplink_mbit}};
}

struct RolloutRun : MethodRun {
  RolloutRun(const std::string& name, int64_t tokens, const MethodSettings& more = {}, double uplink_mbit = 1e6)
      : MethodRun(method_with(name, with_sizes(name, more))->make(config_for(tokens, uplink_mbit)), {}) {}

  static MethodSettings with_sizes(const std::string& name, MethodSettings settings) {
    settings.insert({{name + ".samples", "4"}, {name + ".max_tokens", "20"}, {name + ".unit_seconds", "1"}});
    return settings;
  }

  void note(const Decision& decision) {
    referrals.insert(referrals.end(), decision.referrals.begin(), decision.referrals.end());
    for (const int64_t unit : decision.withdrawn)
      std::erase_if(held, [&](const auto& each) { return each.second == unit; });
    has_shown_an_answer |= decision.sample.has_value();
    if (!decision.divergence.empty()) pause = decision.divergence + " " + decision.advice;
  }

  // Returns the id of the unit that the device gets, or zero.
  int64_t request(const std::string& device) {
    WorkWanted wanted{.unit = ++last_unit, .speed = 1000, .newcomer = newcomers.contains(device), .device = device};
    wanted.newcomers_share = 0.25;
    std::ranges::remove_copy(devices, std::back_inserter(wanted.other_devices), device);
    const Decision decision = tell(wanted);
    note(decision);
    if (!decision.offer) return 0;
    holders[last_unit] = device;
    return held[device] = last_unit;
  }

  void deliver(int64_t unit) {
    held.erase(holders.at(unit));
    ResultArrived result{unit, {{"rollouts", hash_of(1000 + unit)}, {"delta", hash_of(1000 + unit)}}};
    if (const auto* const check = std::get_if<VerifyJob>(&offers.at(unit).job)) {
      std::vector<RolloutDeviation> found;
      for (const Hash& sample : check->rollouts.blobs) {
        const std::string& author = holders.at(sources.at(sample));
        if (author == holders.at(unit)) fail("A volunteer verifies its own rollouts.");
        found.push_back({.tokens = answer_length, .worst_gap = author == "cheat" ? 9.0 : 0.0});
      }
      result = {unit, {}, VerifyJob::scores_for(found, {})};
    }
    note(tell(result));
  }

  void grade(const RewardJob& job, OwnerJobDone& done) {
    const auto& asked = std::get<RolloutJob>(offers.at(job.unit).job);
    const auto count = static_cast<double>(asked.rollouts());
    const bool keeps = job.keeps == KeptRollouts::all || (job.keeps == KeptRollouts::informative && accuracy > 0);
    done.scores = {{"rollouts", count},
                   {"answer_tokens", count * answer_length},
                   {"reward", count * accuracy},
                   {"correct", std::round(count * accuracy)},
                   {"kept_groups", keeps ? row_count(job.prompts) : 0},
                   {"kept_tokens", keeps ? count * (10 + answer_length) : 0},
                   {"sample_tokens", job.sample_size * (10 + answer_length)}};
    done.text = "An answer";
    sources[done.blobs["sample"] = hash_of(made_blobs += 2)] = job.unit;
    if (keeps) sources[done.blobs["kept"] = hash_of(made_blobs += 2)] = job.unit;
  }

  void run_server() {
    while (!jobs.empty()) {
      const OwnerJob work = jobs.front();
      OwnerJobDone done{.tag = work.tag};
      if (const auto* const reward = std::get_if<RewardJob>(&work.job)) {
        grade(*reward, done);
      } else if (const auto* const pack = std::get_if<PackJob>(&work.job)) {
        packs[done.blobs["pack"] = hash_of(made_blobs += 2)] = pack->parts;
      } else {
        for (const auto& delta : std::get<AggregateJob>(work.job).deltas)
          aggregated.insert(number_in(delta.blob) - 1000);
        done.blobs = {{"weights", hash_of(made_blobs += 2)}, {"update", hash_of(made_blobs + 1)}};
        rounds_of_weights[done.blobs.at("weights")] = progress.round + 1;
      }
      jobs.pop_front();
      note(tell(done));
    }
    for (const Referral& referral : std::exchange(referrals, {}))
      note(tell(ResultJudged{referral.unit, holders.at(referral.unit) != "cheat", has_referee}));
  }

  // In each step one device asks for work, delivers, or with the given chance loses its unit.
  void play_until(const std::function<bool()>& is_done, double loss_chance = 0) {
    for (int step = 0; !is_done(); ++step) {
      if (step == 30'000) fail("The project does not get there.");
      now += 0.2;
      const std::string& device = devices[random.below(devices.size())];
      if (!held.contains(device)) {
        request(device);
      } else if (random.uniform() < loss_chance) {
        note(tell(UnitLost{held.extract(device).mapped()}));
      } else {
        deliver(held.at(device));
      }
      if (random.below(2) == 0) run_server();
      if (step % 8 == 0) note(tell(TimePassed{}));
    }
  }
  void finish(double loss_chance = 0) {
    play_until([&] { return progress.finished; }, loss_chance);
  }

  // Returns the units whose rollouts the project has stored as its result.
  std::vector<int64_t> stored_units() const {
    std::vector<int64_t> units;
    for (const Hash& stored : method->stored_answers(state)) {
      for (const Hash& part : packs.contains(stored) ? packs.at(stored) : std::vector{stored})
        units.push_back(sources.at(part));
    }
    return units;
  }
  bool leaks_blobs() const {
    const StateBlobs named = method->blobs_in(state);
    return std::ranges::any_of(
        sources, [&](const auto& each) { return retired.contains(each.first) == named.contains(each.first); });
  }
  RolloutStatus figures() const { return status().rollouts.value_or(RolloutStatus()); }

  std::vector<std::string> devices = {"a", "b", "c", "d"};
  std::set<std::string> newcomers;
  double accuracy = 0.5;
  bool has_referee = true;
  bool has_shown_an_answer = false;
  Random random{1};
  std::map<std::string, int64_t> held;
  std::map<int64_t, std::string> holders;
  // This maps each blob that a reward has produced to its unit.
  std::map<Hash, int64_t> sources;
  std::map<Hash, std::vector<Hash>> packs;
  std::map<Hash, int64_t> rounds_of_weights = {{hash_of(1), 0}};
  // The deltas of these units have been aggregated.
  std::set<int64_t> aggregated;
  std::vector<Referral> referrals;
  std::string pause;
};

}  // namespace

class TestRolloutMethods : public QObject {
  Q_OBJECT

 private slots:
  void every_prompt_is_answered_once_and_never_by_a_cheat() {
    for (uint64_t seed = 0; seed < 4; ++seed) {
      RolloutRun run("generate", 1'000'000);
      run.random = Random(seed);
      run.devices.emplace_back("cheat");
      run.finish(0.2);
      std::vector<int> answered(prompt_count);
      for (const int64_t unit : run.stored_units()) {
        QVERIFY(run.holders.at(unit) != "cheat");
        const auto& job = std::get<RolloutJob>(run.offers.at(unit).job);
        QCOMPARE(job.prompts.at(0).first, job.first_number);
        for (int64_t i = 0; i < row_count(job.prompts); ++i) ++answered.at(job.first_number + i);
      }
      QCOMPARE(std::ranges::count(answered, 1), prompt_count);
      QCOMPARE(run.figures().answers, 4 * prompt_count);
      QCOMPARE(run.figures().accuracy, 0.5);
      QCOMPARE(run.progress.tokens, run.progress.target_tokens);
      QVERIFY(!run.packs.empty() && !run.leaks_blobs());
    }
  }

  void verifying_takes_about_the_audited_share() {
    RolloutRun run("generate", 100'000);
    run.finish();
    std::map<bool, double> tokens;
    for (const auto& [unit, offer] : run.offers)
      tokens[std::holds_alternative<VerifyJob>(offer.job)] += static_cast<double>(offer.tokens);
    QCOMPARE_GT(tokens[true], 0.03 * tokens[false]);
    QCOMPARE_LT(tokens[true], 0.06 * tokens[false]);
  }

  void a_lone_volunteer_is_verified_by_a_referee_and_a_budget_can_be_extended() {
    RolloutRun run("generate", 5000);
    run.devices = {"a"};
    run.finish();
    const int64_t answers = run.figures().answers;
    QVERIFY(answers >= 500 && answers < 600);
    run.tell(Extended{5000});
    QVERIFY(!run.progress.finished);
    run.finish();
    QCOMPARE_GE(run.figures().answers, 1000);
  }

  void only_verified_answers_are_shown() {
    for (const bool has_referee : {false, true}) {
      RolloutRun run("generate", 5000);
      run.devices = {"a"};
      run.has_referee = has_referee;
      run.finish();
      QCOMPARE(run.has_shown_an_answer, has_referee);
    }
  }

  void a_lost_file_of_answers_costs_only_its_own() {
    RolloutRun run("generate", 20'000);
    run.play_until([&] { return run.method->stored_answers(run.state).size() >= 2; });
    const std::vector<Hash> stored = run.method->stored_answers(run.state);
    VERIFY_CONTAINS(run.tell(BlobLost{stored[0]}).log.at(0), "the data set will lack those");
    QCOMPARE(run.method->stored_answers(run.state), std::vector(stored.begin() + 1, stored.end()));
    run.finish();
  }

  void the_last_round_closes_although_its_first_groups_teach_nothing() {
    RolloutRun run("grpo", 4096);
    run.accuracy = 0;
    run.play_until([&] { return run.figures().answers * answer_length > 4096; });
    run.accuracy = 0.5;
    run.finish();
    QCOMPARE(run.progress.round, 1);
  }

  void learners_get_only_fresh_rollouts_and_each_only_once() {
    for (uint64_t seed = 0; seed < 4; ++seed) {
      RolloutRun run("grpo", 40'000, {{"grpo.staleness", "1"}});
      run.random = Random(seed);
      run.devices.emplace_back("cheat");
      run.newcomers = {"cheat"};
      run.finish(0.1);
      QCOMPARE_GE(run.progress.tokens, 40'000);
      QCOMPARE_GT(run.progress.round, 10);
      std::set<Hash> trained_on;
      for (const int64_t unit : run.aggregated) {
        const auto& job = std::get<PolicyGradientJob>(run.offers.at(unit).job);
        const int64_t round = run.rounds_of_weights.at(job.model.weights);
        for (const Hash& blob : job.rollouts.blobs) {
          const int64_t source = run.sources.at(blob);
          QVERIFY(run.holders.at(source) != "cheat");
          QCOMPARE_LE(round - run.rounds_of_weights.at(profile_of(run.offers.at(source).job).model.weights), 1);
          QVERIFY(trained_on.insert(blob).second);
        }
      }
      const RolloutStatus figures = run.figures();
      QCOMPARE(figures.curve.back().round, run.progress.round);
      QVERIFY(figures.first_accuracy() && figures.curve.back().accuracy && figures.reward == 0.5);
      QVERIFY(!run.leaks_blobs());
    }
  }

  void devices_take_turns_to_fetch_an_update_over_a_slow_line() {
    // An update takes about three seconds on this line.
    RolloutRun run("grpo", 1'000'000, {}, 0.1);
    run.play_until([&] { return run.progress.round == 1; });
    const auto newest = [&] {
      std::set<std::string> devices;
      for (const auto& [unit, offer] : run.offers) {
        if (profile_of(offer.job).model.weights != hash_of(1)) devices.insert(run.holders.at(unit));
      }
      return devices.size();
    };
    const double published = run.now;
    const size_t offered = run.offers.size();
    run.play_until([&] { return newest() == run.devices.size(); });
    QCOMPARE_GT(run.now - published, 6);
    QCOMPARE_GT(run.offers.size(), offered + 10);
  }

  void equal_rewards_cost_no_training_and_soon_pause_the_project() {
    RolloutRun run("grpo", 1'000'000);
    run.accuracy = 0;
    run.play_until([&] { return !run.pause.empty(); });
    VERIFY_CONTAINS(run.pause, "nothing to learn from. See with lullwork check --reward");
    QCOMPARE_LT(run.figures().answers, 1500);
    for (const auto& [unit, offer] : run.offers) QVERIFY(!std::holds_alternative<PolicyGradientJob>(offer.job));
  }

  void a_collapse_pauses_the_project_and_a_rollback_goes_on() {
    RolloutRun run("grpo", 60'000);
    run.play_until([&] { return run.progress.round == 3; });
    run.accuracy = 0.1;
    run.play_until([&] { return !run.pause.empty(); });
    VERIFY_CONTAINS(run.pause, "Go back with lullwork rollback --round 0.");

    run.accuracy = 0.6;
    run.pause.clear();
    run.jobs.clear();
    run.held.clear();
    run.tell(RolledBack{0});
    QCOMPARE(run.figures().curve.size(), 1U);
    run.finish();
    QCOMPARE(run.pause, "");
    QCOMPARE_GT(run.figures().best.value_or(RolloutPoint()).round, 0);
    QVERIFY(!run.leaks_blobs());
  }

  void a_learner_is_withdrawn_when_an_audit_revokes_its_rollouts() {
    RolloutRun run("grpo", 1'000'000);
    const auto learner = [&] { return std::get_if<PolicyGradientJob>(&run.offers.rbegin()->second.job); };
    run.play_until([&] { return !run.offers.empty() && learner() != nullptr; });
    const Hash revoked = learner()->rollouts.blobs.at(0);
    const Decision decision = run.tell(UnitLost{run.sources.at(revoked)});
    QCOMPARE(decision.withdrawn, std::vector{run.offers.rbegin()->first});
    QVERIFY(run.retired.contains(revoked));
    run.note(decision);
    run.play_until([&] { return run.progress.round == 2; });
  }

  void a_device_that_never_delivers_cannot_hold_up_the_end() {
    for (const char* const name : {"generate", "grpo"}) {
      RolloutRun run(name, 5000);
      QVERIFY(run.request("sleeper") != 0);
      run.finish();
    }
  }
};

QTEST_GUILESS_MAIN(TestRolloutMethods)
#include "test_rollout_methods.moc"
