// The rules for when a device works, one situation at a time.
#include <rapidcheck.h>

#include "core/volunteer/policy/policy.h"
#include "core/volunteer/policy/started_projects.h"
#include "core/volunteer/policy/time_shares.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

constexpr int64_t gib = int64_t{1} << 30;

// An idle PC with two cool cards, on a Wednesday at noon.
Situation calm() {
  const GpuReading cool{.load_percent = 0, .celsius = 45, .knows_load_by_process = true};
  return {.pc = {.idle_seconds = 600, .gpus = {{"GPU-a", cool}, {"GPU-b", cool}}},
          .device = {"cuda:0", "GeForce", Gpu{.uuid = "GPU-a", .memory_bytes = 8 * gib}},
          .uptime = 1000,
          .unix_seconds = 1'800'000'000,
          .local = {.weekday = 2, .hour = 12}};
}

using Change = std::function<void(Situation&)>;

Verdict verdict_if(const Change& change) {
  Situation situation = calm();
  change(situation);
  return decide(situation);
}

struct Obstacle {
  PauseReason hold;
  const char* words;
  bool may_upload;
  Change change;
};

// In the order of Hold.
std::vector<Obstacle> obstacles() {
  return {
      {PauseReason::unusable, "too old", true, [](Situation& now) { now.device.problem = "It is too old."; }},
      {PauseReason::switched_off, "Switched off", true, [](Situation& now) { now.enabled = false; }},
      {PauseReason::no_project, "no project", true, [](Situation& now) { now.has_project = false; }},
      {PauseReason::paused, "until you resume", false, [](Situation& now) { now.preferences.pause = Pause::until_resumed; }},
      {PauseReason::battery, "battery", false, [](Situation& now) { now.pc.on_battery = true; }},
      {PauseReason::game, "Steam game", false, [](Situation& now) { now.pc.games = {{GameSign::Kind::steam}}; }},
      {PauseReason::metered, "metered", false, [](Situation& now) { now.pc.metered = true; }},
      {PauseReason::data_cap, "cap of 2.0 GB", false,
       [](Situation& now) {
         now.preferences.monthly_data_gb = 2;
         now.bytes_this_month = 2'000'000'000;
       }},
      {PauseReason::disk_full, "only 50 MB free", true, [](Situation& now) { now.disk.free = 50'000'000; }},
      {PauseReason::disk_full, "", true, [](Situation& now) { now.disk.used = 21'000'000'000; }},
      {PauseReason::too_hot, "at 78 °C", true, [](Situation& now) { now.pc.gpus["GPU-a"].celsius = 78; }},
      {PauseReason::schedule, "until 22:00", true, [](Situation& now) { now.preferences.schedule[2] = 3 << 22; }},
      {PauseReason::in_use, "idle for 3 min", true, [](Situation& now) { now.pc.idle_seconds = 179; }}};
}

}  // namespace

class TestPolicy : public QObject {
  Q_OBJECT

 private slots:
  void an_idle_pc_works_at_the_pace_of_its_intensity() {
    const Verdict balanced = decide(calm());
    QVERIFY(balanced.may_train() && balanced.may_lease && balanced.may_upload && balanced.sentence.empty());
    QCOMPARE_LT(verdict_if([](Situation& now) { now.preferences.intensity = Intensity::quiet; }).pace, balanced.pace);
    QCOMPARE(verdict_if([](Situation& now) { now.preferences.intensity = Intensity::full; }).pace, 1.0);
  }

  void each_obstacle_is_told_in_words() {
    for (const Obstacle& obstacle : obstacles()) {
      const Verdict verdict = verdict_if(obstacle.change);
      VERIFY_CONTAINS(verdict.sentence, obstacle.words);
      QCOMPARE(verdict.hold, obstacle.hold);
      QCOMPARE(verdict.may_upload, obstacle.may_upload);
      QVERIFY(!verdict.may_lease);
    }
    QCOMPARE(verdict_if([](Situation& now) { now.pc.idle_seconds.reset(); }).hold, PauseReason::idleness_unknown);
    QCOMPARE(verdict_if([](Situation& now) { now.pc.gpus.erase("GPU-a"); }).hold, PauseReason::driver_gone);
  }

  void always_skips_only_idleness_and_the_schedule_and_no_obstacle_hides_another() {
    QVERIFY(rc::check([](bool always) {
      Situation situation = calm();
      situation.preferences.always = always;
      PauseReason first = PauseReason::none;
      bool may_upload = true;
      for (const Obstacle& obstacle : obstacles()) {
        if (*rc::gen::resize(100, rc::gen::inRange(0, 6)) != 0) continue;
        obstacle.change(situation);
        const bool skipped = always && (obstacle.hold == PauseReason::schedule || obstacle.hold == PauseReason::in_use);
        if (first == PauseReason::none && !skipped) first = obstacle.hold;
        may_upload = may_upload && obstacle.may_upload;
      }
      const Verdict verdict = decide(situation);
      RC_ASSERT(static_cast<int>(verdict.hold) == static_cast<int>(first));
      RC_ASSERT(verdict.may_upload == may_upload);
    }));
  }

  void a_started_project_skips_idleness_and_the_schedule_for_itself_alone() {
    for (const Obstacle& obstacle : obstacles()) {
      const Verdict verdict = verdict_if([&](Situation& now) {
        now.started_projects = {"practice"};
        obstacle.change(now);
      });
      const bool is_skipped = obstacle.hold == PauseReason::schedule || obstacle.hold == PauseReason::in_use;
      QCOMPARE(verdict.hold_of("practice"), is_skipped ? PauseReason::none : obstacle.hold);
      QCOMPARE(verdict.hold_of("real"), obstacle.hold);
      VERIFY_CONTAINS(is_skipped ? verdict.others_sentence : verdict.sentence, obstacle.words);
    }
    QVERIFY(verdict_if([](Situation& now) { now.started_projects = {"practice"}; }).may_train_for("real"));
  }

  void each_started_project_has_an_hour_of_its_own() {
    using Minutes = std::map<std::string, int64_t>;
    StartedProjects started;
    started.start("early", 0);
    started.start("late", 1800);
    QVERIFY((started.minutes_left(1801) == Minutes{{"early", 30}, {"late", 60}}));
    QVERIFY((started.minutes_left(3600) == Minutes{{"late", 30}}));
    started.end("late");
    QVERIFY(started.minutes_left(3600).empty());
  }

  void other_users_of_a_gpu_are_told_from_the_desktop() {
    const auto hold_with = [](const char* card, const GpuUser& user) {
      return verdict_if([&](Situation& now) {
               now.pc.gpus[card].others = {user};
               now.preferences.ignore = {"OBS.exe"};
             })
          .hold;
    };
    QCOMPARE(hold_with("GPU-a", {"eldenring.exe", true, 60}), PauseReason::game);
    QCOMPARE(hold_with("GPU-b", {"eldenring.exe", true, 60}), PauseReason::game);
    QCOMPARE(hold_with("GPU-a", {"paused-game", true, 0, 5 * gib}), PauseReason::game);
    QCOMPARE(hold_with("GPU-a", {"python", false, 90}), PauseReason::game);
    QCOMPARE(hold_with("GPU-b", {"python", false, 90}), PauseReason::none);
    QCOMPARE(hold_with("GPU-a", {"firefox", true, 4, gib / 2}), PauseReason::none);
    QCOMPARE(hold_with("GPU-a", {"Xorg", true, 50}), PauseReason::none);
    QCOMPARE(hold_with("GPU-a", {"obs", true, 50}), PauseReason::none);
  }

  void the_whole_load_counts_only_when_it_cannot_be_ours() {
    Situation situation = calm();
    situation.pc.gpus["GPU-a"] = {.load_percent = 95};
    QCOMPARE(decide(situation).hold, PauseReason::game);
    situation.seconds_untrained = 1;
    QCOMPARE(decide(situation).hold, PauseReason::none);
  }

  void work_stays_off_for_a_moment_after_a_game() {
    Situation situation = calm();
    situation.memory = verdict_if([](Situation& now) { now.pc.games = {{GameSign::Kind::listed, "doom"}}; }).memory;
    situation.uptime += 14;
    QCOMPARE(decide(situation).hold, PauseReason::game);
    situation.uptime += 1;
    QCOMPARE(decide(situation).hold, PauseReason::none);
  }

  void a_warming_card_slows_then_stops_then_waits_until_it_is_cool() {
    Situation situation = calm();
    std::vector<double> paces;
    for (const int celsius : {73, 75, 77, 78, 75, 73}) {
      situation.pc.gpus["GPU-a"].celsius = celsius;
      const Verdict verdict = decide(situation);
      situation.memory = verdict.memory;
      paces.push_back(verdict.may_train() ? verdict.pace : 0);
    }
    QCOMPARE(paces, (std::vector<double>{0.75, 0.75 * 0.6, 0.75 * 0.25, 0, 0, 0.75}));
  }

  void the_three_pauses_end_differently() {
    Situation situation = calm();
    situation.preferences.pause_for_an_hour(situation.unix_seconds - 1800);
    VERIFY_CONTAINS(decide(situation).sentence, "another 30 min");
    situation.unix_seconds += 1800;
    QVERIFY(decide(situation).may_train());
    // A clock that was years ahead must not make an hour's pause last for years.
    situation.unix_seconds -= 100'000'000;
    QVERIFY(decide(situation).may_train());

    situation.preferences.pause = Pause::after_unit;
    situation.holds_unit = true;
    QVERIFY(decide(situation).may_train() && !decide(situation).may_lease);
    situation.holds_unit = false;
    QVERIFY(decide(situation).hold == PauseReason::paused && decide(situation).may_upload);
  }

  void a_project_that_does_not_fit_is_not_taken() {
    const Situation now = calm();
    const auto why = [&](const Costs& costs, const DiskSpace& disk, int64_t own_bytes = 0) {
      return misfit(costs, now.device, 0, now.preferences, disk, own_bytes);
    };
    QCOMPARE(why({.disk_bytes = gib, .gpu_memory_bytes = 6 * gib}, {}), "");
    VERIFY_CONTAINS(why({.gpu_memory_bytes = 7 * gib}, {}), "of GPU memory");
    VERIFY_CONTAINS(why({.disk_bytes = 5 * gib}, {.used = 16 * gib}), "your cap of 20 GB");
    QCOMPARE(why({.disk_bytes = 5 * gib}, {.used = 16 * gib}, 4 * gib), "");
    VERIFY_CONTAINS(why({.disk_bytes = 5 * gib}, {.free = 5 * gib}), "is free");
  }

  void the_budget_follows_the_free_memory_but_not_what_our_own_trainer_takes() {
    Situation now = calm();
    const auto budget_with = [&](int64_t free_bytes, double seconds_untrained) {
      now.pc.gpus["GPU-a"].free_memory_bytes = free_bytes;
      now.seconds_untrained = seconds_untrained;
      const Verdict verdict = decide(now);
      now.memory = verdict.memory;
      return verdict.memory_budget;
    };
    QCOMPARE(decide(now).memory_budget, 0);
    QCOMPARE(budget_with(8 * gib, 60), spare_gpu_memory(now.device, 0));
    QCOMPARE(budget_with(4 * gib, 60), (4 * gib) - (gib / 4));
    QCOMPARE(budget_with(gib / 4, 0), (4 * gib) - (gib / 4));
    QCOMPARE(budget_with(0, 60), 1);
    VERIFY_CONTAINS(misfit({.gpu_memory_bytes = 3 * gib}, now.device, 2 * gib, {}, {}, 0), "Waiting for GPU memory");
    QCOMPARE(misfit({.gpu_memory_bytes = 3 * gib}, now.device, 3 * gib, {}, {}, 0), "");
  }

  void a_card_without_a_temperature_works_but_never_at_full_intensity() {
    Situation now = calm();
    now.preferences.intensity = Intensity::full;
    now.pc.gpus["GPU-a"].celsius.reset();
    QCOMPARE(decide(now).pace, pace_of(Intensity::balanced));
    now.chosen_pace = 0.2;
    QCOMPARE(decide(now).pace, 0.2);

    // No probe can find a card that has neither a PCI address nor a LUID, so its silence is no sign of trouble.
    now.chosen_pace = 1;
    now.pc.gpus.clear();
    now.device.gpu = Gpu{.uuid = "GPU-a", .in_nvml = false};
    QVERIFY(decide(now).may_train() && decide(now).pace == pace_of(Intensity::balanced));
    now.device.gpu = Gpu{.uuid = "GPU-a", .pci_address = "0000:03:00.0", .in_nvml = false};
    QCOMPARE(decide(now).hold, PauseReason::driver_gone);
  }

  void a_switch_holds_whichever_of_a_cards_drivers_named_it() {
    const DeviceInfo card{.gpu = Gpu{.uuid = "GPU-new"}, .back_ends = {{.key = "GPU-new"}, {.key = "GPU-old"}}};
    QVERIFY(Preferences().uses(card));
    QVERIFY((!Preferences{.devices = {{"GPU-old", false}}}.uses(card)));
    QVERIFY((Preferences{.devices = {{"GPU-old", false}, {"GPU-new", true}}}.uses(card)));
  }

  void time_follows_the_shares_whatever_the_units_take() {
    TimeShares shares;
    std::map<std::string, double> seconds;
    for (int turn = 0; turn < 3000; ++turn) {
      const std::string project = shares.next({{"long units", 25}, {"short units", 75}});
      const double unit = project == "long units" ? 300 : 40;
      shares.charge(project, unit);
      seconds[project] += unit;
    }
    QCOMPARE_LT(std::abs((seconds["short units"] / seconds["long units"]) - 3), 0.2);
  }
};

QTEST_GUILESS_MAIN(TestPolicy)
#include "test_policy.moc"
