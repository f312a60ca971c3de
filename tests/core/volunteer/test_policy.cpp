// These tests check the rules for when a device works, one situation at a time.
#include <rapidcheck.h>

#include "core/volunteer/policy/fair_share_scheduler.h"
#include "core/volunteer/policy/manual_starts.h"
#include "core/volunteer/policy/policy.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

constexpr int64_t gib = int64_t{1} << 30;

// Returns an idle PC with two cool cards, on a Wednesday at noon.
PolicyInput calm() {
  const GpuReading cool{.load_percent = 0, .celsius = 45, .has_per_process_load = true};
  return {.pc = {.idle_seconds = 600, .gpus = {{"GPU-a", cool}, {"GPU-b", cool}}},
          .device = {"cuda:0", "GeForce", Gpu{.uuid = "GPU-a", .memory_bytes = 8 * gib}},
          .uptime = 1000,
          .unix_seconds = 1'800'000'000,
          .local = {.weekday = 2, .hour = 12}};
}

using Change = std::function<void(PolicyInput&)>;

PolicyDecision decision_if(const Change& change) {
  PolicyInput input = calm();
  change(input);
  return decide(input);
}

struct Obstacle {
  PauseReason pause_reason;
  const char* words;
  bool may_upload;
  Change change;
};

// The obstacles are in the order of PauseReason.
std::vector<Obstacle> obstacles() {
  return {
      {PauseReason::unusable, "too old", true, [](PolicyInput& input) { input.device.problem = "It is too old."; }},
      {PauseReason::switched_off, "Switched off", true, [](PolicyInput& input) { input.enabled = false; }},
      {PauseReason::no_project, "no project", true, [](PolicyInput& input) { input.has_project = false; }},
      {PauseReason::paused, "until you resume", false,
       [](PolicyInput& input) { input.preferences.pause = Pause::until_resumed; }},
      {PauseReason::chatting, "you chat", true, [](PolicyInput& input) { input.is_chatting = true; }},
      {PauseReason::battery, "battery", false, [](PolicyInput& input) { input.pc.on_battery = true; }},
      {PauseReason::game, "Steam game", false,
       [](PolicyInput& input) { input.pc.games = {{DetectedGame::Kind::steam}}; }},
      {PauseReason::metered, "metered", false, [](PolicyInput& input) { input.pc.metered = true; }},
      {PauseReason::data_cap, "cap of 2.0 GB", false,
       [](PolicyInput& input) {
         input.preferences.monthly_data_gb = 2;
         input.bytes_this_month = 2'000'000'000;
       }},
      {PauseReason::disk_full, "only 50 MB free", true, [](PolicyInput& input) { input.disk.free = 50'000'000; }},
      {PauseReason::disk_full, "", true, [](PolicyInput& input) { input.disk.used = 21'000'000'000; }},
      {PauseReason::too_hot, "at 78 °C", true, [](PolicyInput& input) { input.pc.gpus["GPU-a"].celsius = 78; }},
      {PauseReason::schedule, "until 22:00", true, [](PolicyInput& input) { input.preferences.schedule[2] = 3 << 22; }},
      {PauseReason::in_use, "idle for 3 min", true, [](PolicyInput& input) { input.pc.idle_seconds = 179; }}};
}

}  // namespace

class TestPolicy : public QObject {
  Q_OBJECT

 private slots:
  void an_idle_pc_works_at_the_pace_of_its_intensity() {
    const PolicyDecision balanced = decide(calm());
    QVERIFY(balanced.may_train() && balanced.may_lease && balanced.may_upload && balanced.sentence.empty());
    QCOMPARE_LT(decision_if([](PolicyInput& input) { input.preferences.intensity = Intensity::quiet; }).pace,
                balanced.pace);
    QCOMPARE(decision_if([](PolicyInput& input) { input.preferences.intensity = Intensity::full; }).pace, 1.0);
  }

  void each_obstacle_is_told_in_words() {
    for (const Obstacle& obstacle : obstacles()) {
      const PolicyDecision decision = decision_if(obstacle.change);
      VERIFY_CONTAINS(decision.sentence, obstacle.words);
      QCOMPARE(decision.pause_reason, obstacle.pause_reason);
      QCOMPARE(decision.may_upload, obstacle.may_upload);
      QVERIFY(!decision.may_lease);
    }
    QCOMPARE(decision_if([](PolicyInput& input) { input.pc.idle_seconds.reset(); }).pause_reason,
             PauseReason::idleness_unknown);
    QCOMPARE(decision_if([](PolicyInput& input) { input.pc.gpus.erase("GPU-a"); }).pause_reason,
             PauseReason::driver_gone);
  }

  void always_skips_only_idleness_and_the_schedule_and_no_obstacle_hides_another() {
    QVERIFY(rc::check([](bool always) {
      PolicyInput input = calm();
      input.preferences.always = always;
      PauseReason first = PauseReason::none;
      bool may_upload = true;
      for (const Obstacle& obstacle : obstacles()) {
        if (*rc::gen::resize(100, rc::gen::inRange(0, 6)) != 0) continue;
        obstacle.change(input);
        const bool skipped =
            always && (obstacle.pause_reason == PauseReason::schedule || obstacle.pause_reason == PauseReason::in_use);
        if (first == PauseReason::none && !skipped) first = obstacle.pause_reason;
        may_upload = may_upload && obstacle.may_upload;
      }
      const PolicyDecision decision = decide(input);
      RC_ASSERT(static_cast<int>(decision.pause_reason) == static_cast<int>(first));
      RC_ASSERT(decision.may_upload == may_upload);
    }));
  }

  void a_started_project_skips_idleness_and_the_schedule_for_itself_alone() {
    for (const Obstacle& obstacle : obstacles()) {
      const PolicyDecision decision = decision_if([&](PolicyInput& input) {
        input.started_projects = {PublicKey("practice")};
        obstacle.change(input);
      });
      const bool is_skipped =
          obstacle.pause_reason == PauseReason::schedule || obstacle.pause_reason == PauseReason::in_use;
      QCOMPARE(decision.pause_reason_of(PublicKey("practice")), is_skipped ? PauseReason::none : obstacle.pause_reason);
      QCOMPARE(decision.pause_reason_of(PublicKey("real")), obstacle.pause_reason);
      VERIFY_CONTAINS(is_skipped ? decision.others_sentence : decision.sentence, obstacle.words);
    }
    QVERIFY(decision_if([](PolicyInput& input) {
              input.started_projects = {PublicKey("practice")};
            }).may_train_for(PublicKey("real")));
  }

  void each_started_project_has_an_hour_of_its_own() {
    using Minutes = std::map<PublicKey, int64_t>;
    ManualStarts started;
    started.start(PublicKey("early"), 0);
    started.start(PublicKey("late"), 1800);
    QVERIFY((started.minutes_left(1801) == Minutes{{PublicKey("early"), 30}, {PublicKey("late"), 60}}));
    QVERIFY((started.minutes_left(3600) == Minutes{{PublicKey("late"), 30}}));
    started.end(PublicKey("late"));
    QVERIFY(started.minutes_left(3600).empty());
  }

  void other_users_of_a_gpu_are_told_from_the_desktop() {
    const auto reason_with = [](const char* card, const GpuProcess& process) {
      return decision_if([&](PolicyInput& input) {
               input.pc.gpus[card].other_processes = {process};
               input.preferences.ignore = {"OBS.exe"};
             })
          .pause_reason;
    };
    QCOMPARE(reason_with("GPU-a", {"eldenring.exe", true, 60}), PauseReason::game);
    QCOMPARE(reason_with("GPU-b", {"eldenring.exe", true, 60}), PauseReason::game);
    QCOMPARE(reason_with("GPU-a", {"paused-game", true, 0, 5 * gib}), PauseReason::game);
    QCOMPARE(reason_with("GPU-a", {"python", false, 90}), PauseReason::game);
    QCOMPARE(reason_with("GPU-b", {"python", false, 90}), PauseReason::none);
    QCOMPARE(reason_with("GPU-a", {"firefox", true, 4, gib / 2}), PauseReason::none);
    QCOMPARE(reason_with("GPU-a", {"Xorg", true, 50}), PauseReason::none);
    QCOMPARE(reason_with("GPU-a", {"obs", true, 50}), PauseReason::none);
  }

  void the_whole_load_counts_only_when_it_cannot_be_ours() {
    PolicyInput input = calm();
    input.pc.gpus["GPU-a"] = {.load_percent = 95};
    QCOMPARE(decide(input).pause_reason, PauseReason::game);
    input.seconds_untrained = 1;
    QCOMPARE(decide(input).pause_reason, PauseReason::none);
  }

  void work_stays_off_for_a_moment_after_a_game() {
    PolicyInput input = calm();
    input.state =
        decision_if([](PolicyInput& earlier) { earlier.pc.games = {{DetectedGame::Kind::listed, "doom"}}; }).state;
    input.uptime += 14;
    QCOMPARE(decide(input).pause_reason, PauseReason::game);
    input.uptime += 1;
    QCOMPARE(decide(input).pause_reason, PauseReason::none);
  }

  void a_warming_card_slows_then_stops_then_waits_until_it_is_cool() {
    PolicyInput input = calm();
    std::vector<double> paces;
    for (const int celsius : {73, 75, 77, 78, 75, 73}) {
      input.pc.gpus["GPU-a"].celsius = celsius;
      const PolicyDecision decision = decide(input);
      input.state = decision.state;
      paces.push_back(decision.may_train() ? decision.pace : 0);
    }
    QCOMPARE(paces, (std::vector<double>{0.75, 0.75 * 0.6, 0.75 * 0.25, 0, 0, 0.75}));
  }

  void the_three_pauses_end_differently() {
    PolicyInput input = calm();
    input.preferences.pause_for_an_hour(input.unix_seconds - 1800);
    VERIFY_CONTAINS(decide(input).sentence, "another 30 min");
    input.unix_seconds += 1800;
    QVERIFY(decide(input).may_train());
    // A clock that was years ahead must not make an hour's pause last for years.
    input.unix_seconds -= 100'000'000;
    QVERIFY(decide(input).may_train());

    input.preferences.pause = Pause::after_unit;
    input.holds_unit = true;
    QVERIFY(decide(input).may_train() && !decide(input).may_lease);
    input.holds_unit = false;
    QVERIFY(decide(input).pause_reason == PauseReason::paused && decide(input).may_upload);
  }

  void a_project_that_does_not_fit_is_not_taken() {
    const PolicyInput input = calm();
    const auto why = [&](const Costs& costs, const DiskSpace& disk, int64_t own_bytes = 0) {
      return why_project_does_not_fit(costs, input.device, 0, input.preferences, disk, own_bytes);
    };
    QCOMPARE(why({.disk_bytes = gib, .gpu_memory_bytes = 6 * gib}, {}), "");
    VERIFY_CONTAINS(why({.gpu_memory_bytes = 7 * gib}, {}), "of GPU memory");
    VERIFY_CONTAINS(why({.disk_bytes = 5 * gib}, {.used = 16 * gib}), "your cap of 20 GB");
    QCOMPARE(why({.disk_bytes = 5 * gib}, {.used = 16 * gib}, 4 * gib), "");
    VERIFY_CONTAINS(why({.disk_bytes = 5 * gib}, {.free = 5 * gib}), "is free");
  }

  void the_budget_follows_the_free_memory_but_not_what_our_own_trainer_takes() {
    PolicyInput input = calm();
    const auto budget_with = [&](int64_t free_bytes, double seconds_untrained) {
      input.pc.gpus["GPU-a"].free_memory_bytes = free_bytes;
      input.seconds_untrained = seconds_untrained;
      const PolicyDecision decision = decide(input);
      input.state = decision.state;
      return decision.memory_budget;
    };
    QCOMPARE(decide(input).memory_budget, 0);
    QCOMPARE(budget_with(8 * gib, 60), spare_gpu_memory(input.device, 0));
    QCOMPARE(budget_with(4 * gib, 60), (4 * gib) - (gib / 4));
    QCOMPARE(budget_with(gib / 4, 0), (4 * gib) - (gib / 4));
    QCOMPARE(budget_with(0, 60), 1);
    VERIFY_CONTAINS(why_project_does_not_fit({.gpu_memory_bytes = 3 * gib}, input.device, 2 * gib, {}, {}, 0),
                    "Waiting for GPU memory");
    QCOMPARE(why_project_does_not_fit({.gpu_memory_bytes = 3 * gib}, input.device, 3 * gib, {}, {}, 0), "");
  }

  void a_card_without_a_temperature_works_but_never_at_full_intensity() {
    PolicyInput input = calm();
    input.preferences.intensity = Intensity::full;
    input.pc.gpus["GPU-a"].celsius.reset();
    QCOMPARE(decide(input).pace, pace_of(Intensity::balanced));
    input.chosen_pace = 0.2;
    QCOMPARE(decide(input).pace, 0.2);

    // No probe can find a card that has neither a PCI address nor a LUID, so its silence is no sign of trouble.
    input.chosen_pace = 1;
    input.pc.gpus.clear();
    input.device.gpu = Gpu{.uuid = "GPU-a", .in_nvml = false};
    QVERIFY(decide(input).may_train() && decide(input).pace == pace_of(Intensity::balanced));
    input.device.gpu = Gpu{.uuid = "GPU-a", .pci_address = "0000:03:00.0", .in_nvml = false};
    QCOMPARE(decide(input).pause_reason, PauseReason::driver_gone);
  }

  void a_switch_holds_whichever_of_a_cards_drivers_named_it() {
    const DeviceInfo card{.gpu = Gpu{.uuid = "GPU-new"}, .backends = {{.key = "GPU-new"}, {.key = "GPU-old"}}};
    QVERIFY(Preferences().uses(card));
    QVERIFY((!Preferences{.devices = {{"GPU-old", false}}}.uses(card)));
    QVERIFY((Preferences{.devices = {{"GPU-old", false}, {"GPU-new", true}}}.uses(card)));
  }

  void time_follows_the_shares_whatever_the_units_take() {
    FairShareScheduler shares;
    std::map<PublicKey, double> seconds;
    for (int turn = 0; turn < 3000; ++turn) {
      const PublicKey project = shares.next({{PublicKey("long units"), 25}, {PublicKey("short units"), 75}});
      const double unit = project == PublicKey("long units") ? 300 : 40;
      shares.charge(project, unit);
      seconds[project] += unit;
    }
    QCOMPARE_LT(std::abs((seconds[PublicKey("short units")] / seconds[PublicKey("long units")]) - 3), 0.2);
  }

  void pacing_keeps_the_mean_power_at_the_users_share() {
    for (const auto& [resting, computing] : {std::pair(25.0, 100.0), {5.0, 70.0}}) {
      PolicyInput input = calm();
      input.preferences.intensity = Intensity::full;
      input.preferences.power_percent = 50;
      input.is_training = true;
      QCOMPARE(decide(input).pace, 0.5);
      double sum = 0;
      // The card computes in the first part of every four seconds, and is read five times a second.
      for (int poll = 0; poll < 1500; ++poll) {
        const PolicyDecision decision = decide(input);
        const double percent = std::lerp(resting, computing, std::clamp((20 * decision.pace) - (poll % 20), 0.0, 1.0));
        if (poll >= 500) sum += percent;
        input.pc.gpus["GPU-a"].power_percent = static_cast<int>(std::lround(percent));
        input.state = decision.state;
        input.uptime += 0.2;
      }
      QCOMPARE_LT(std::abs((sum / 1000) - 50), 1);
      // A wait between two rounds must not earn a faster pace.
      input.is_training = false;
      input.pc.gpus["GPU-a"].power_percent = 0;
      QCOMPARE(decide(input).pace, input.state.power_pace);
    }
  }

  void the_users_limit_of_gpu_memory_bounds_the_budget_and_names_itself() {
    PolicyInput input = calm();
    input.preferences.gpu_memory_gb = 2;
    QCOMPARE(decide(input).memory_budget, 2'000'000'000);
    input.pc.gpus["GPU-a"].free_memory_bytes = gib;
    QCOMPARE_LT(decide(input).memory_budget, gib);
    VERIFY_CONTAINS(
        why_project_does_not_fit({.gpu_memory_bytes = 3'000'000'000}, input.device, 0, input.preferences, {}, 0),
        "your limit of 2.0 GB");
    input.device = {"cpu", "CPU"};
    QCOMPARE(decide(input).memory_budget, 0);
  }
};

QTEST_GUILESS_MAIN(TestPolicy)
#include "test_policy.moc"
