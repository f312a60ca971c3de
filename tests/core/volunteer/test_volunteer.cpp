// These tests run a real volunteer with real trainers and servers, in a PC whose sensors the test sets.
#include <csignal>
#include <nlohmann/json.hpp>

#include "core/base/clock.h"
#include "core/base/json.h"
#include "core/volunteer/history/statistics.h"
#include "core/volunteer/home.h"
#include "core/volunteer/settings/settings_file.h"
#include "tests/support/checks.h"
#include "tests/support/processes.h"
#include "tests/support/test_project.h"

using namespace lullwork;

#define EVENTUALLY(condition) \
  QVERIFY2(QTest::qWaitFor([&] { return (condition); }, 60'000), ("It says: " + gamer.view().sentence).c_str())

namespace {

// Each round has one unit, which is long enough to be interrupted.
Overrides long_units() { return {{"recipe.steps", "500"}}; }
constexpr int64_t one_long_round = 100;

struct Gamer {
  explicit Gamer(int gpus, int64_t rounds, const Overrides& overrides = {}) : pc(gpus), project(rounds, overrides) {
    project.serve();
    options = {.home = project.scratch() / "home", .overrides = {.threads = 1}, .edges = pc.edges()};
    SettingsFile(home().settings_file()).change([](Preferences& preferences) {
      preferences.calm_seconds = 0;
      preferences.checkpoint_gb_per_hour = 10;
    });
  }

  void start() {
    volunteer = std::make_unique<Volunteer>(options);
    volunteer->join(project.invite());
  }
  VolunteerView view() const { return volunteer->view(); }
  void set(const std::function<void(Preferences&)>& change) const { volunteer->change_preferences(change); }
  void play(bool playing) {
    pc.change([&](PcState& state) { state.games.assign(playing ? 1 : 0, {DetectedGame::Kind::steam, "Portal"}); });
  }

  Home home() const { return Home(options.home); }
  // The oldest unit comes first.
  std::string outcomes() const {
    std::vector<std::string> all;
    for (const HistoryEntry& entry : History(home().history_file()).entries())
      all.insert(all.begin(), name_of(entry.outcome));
    return joined(all, " ");
  }
  double unit_done() const {
    const VolunteerView now = view();
    return now.ready ? now.devices.front().work.unit.value_or(UnitProgress()).done : 0;
  }
  bool has_checkpoint() const {
    const Path folder = home().cache_of(project.invite().project_key) / "checkpoints";
    return std::ranges::any_of(std::filesystem::directory_iterator(folder),
                               [](const Path& unit) { return std::filesystem::exists(unit / "state"); });
  }
  bool is_finished() const {
    const ProjectView joined = view().projects.at(0);
    return joined.joined.finished && joined.unsettled_units == 0;
  }

  FakePc pc;
  TestProject project;
  VolunteerOptions options;
  std::unique_ptr<Volunteer> volunteer;
};

std::vector<int64_t> trainers() { return trainers_of(QCoreApplication::applicationPid()); }

using BeforeRequest = std::function<void(const TransportRequest& request, const std::stop_token& stop)>;

class HinderedTransport : public Transport {
 public:
  HinderedTransport(std::unique_ptr<Transport> real, BeforeRequest before)
      : real_(std::move(real)), before_(std::move(before)) {}

  TransportResponse send(const TransportRequest& request, const std::stop_token& stop) override {
    before_(request, stop);
    return real_->send(request, stop);
  }

 private:
  std::unique_ptr<Transport> real_;
  BeforeRequest before_;
};

void hinder(Gamer& gamer, const BeforeRequest& before) {
  gamer.options.edges.adapt_transports = [=](const TransportFactory& real) -> TransportFactory {
    return [=](const std::string& pin) { return std::make_unique<HinderedTransport>(real(pin), before); };
  };
}

BeforeRequest hold_uploads_until(const std::atomic<bool>& open) {
  return [&](const TransportRequest& request, const std::stop_token& stop) {
    while (request.upload_from && !open) {
      if (!sleep_for(0.01, stop)) throw Stopped();
    }
  };
}

}  // namespace

class TestVolunteer : public QObject {
  Q_OBJECT

 private slots:
  void one_unit_survives_a_game_a_killed_trainer_and_a_restart_and_gives_the_same_weights() {
    Gamer gamer(1, one_long_round, long_units());
    gamer.start();
    EVENTUALLY(gamer.has_checkpoint() && gamer.pc.kept_awake());
    QCOMPARE(process_stat(trainers().at(0), 19), 19);
    QCOMPARE(process_file(trainers().at(0), "oom_score_adj"), "1000\n");
    gamer.play(true);
    EVENTUALLY(trainers().empty() && !gamer.pc.kept_awake());
    QCOMPARE(gamer.view().sentence, "Resting while Portal runs.");

    gamer.play(false);
    // Progress is read only once the new trainer runs, since a dying trainer's last step may be reported late.
    EVENTUALLY(gamer.pc.trainers().size() == 2);
    double done = gamer.unit_done();
    EVENTUALLY(gamer.unit_done() > done);
    ::kill(static_cast<pid_t>(trainers().at(0)), SIGKILL);
    EVENTUALLY(gamer.pc.trainers().size() == 3);
    done = gamer.unit_done();
    EVENTUALLY(gamer.unit_done() > done);
    gamer.volunteer.reset();
    QVERIFY(trainers().empty() && gamer.has_checkpoint());
    gamer.start();
    EVENTUALLY(gamer.is_finished());
    QCOMPARE(gamer.outcomes(), "accepted");
    EVENTUALLY(gamer.view().projects.at(0).disk_bytes == 0);

    TestProject unbroken(one_long_round, long_units());
    unbroken.serve();
    QVERIFY(donate(unbroken.volunteer(), unbroken.invite(), {}));
    QCOMPARE(gamer.project.folder().latest_weights(), unbroken.folder().latest_weights());
  }

  void after_the_grace_the_unit_is_handed_back_at_no_cost() {
    Gamer gamer(1, one_long_round, long_units());
    gamer.start();
    gamer.set([](Preferences& preferences) { preferences.grace_seconds = 0.3; });
    EVENTUALLY(gamer.unit_done() > 0);
    gamer.pc.change([](PcState& state) { state.idle_seconds = 0; });
    EVENTUALLY(gamer.outcomes() == "returned");
    QVERIFY(trainers().empty() && !gamer.has_checkpoint() && gamer.view().pause_reason == PauseReason::in_use);
    gamer.volunteer->work_now(true);
    EVENTUALLY(gamer.is_finished());
    QCOMPARE(gamer.outcomes(), "returned accepted");
    QCOMPARE(gamer.project.status().rejected, 0);
  }

  void a_game_holds_an_upload_and_mere_use_of_the_pc_does_not() {
    std::atomic<bool> open = false;
    Gamer gamer(1, 2);
    hinder(gamer, hold_uploads_until(open));
    gamer.start();
    EVENTUALLY(gamer.view().activity == Activity::uploading);
    gamer.play(true);
    EVENTUALLY(gamer.view().pause_reason == PauseReason::game && trainers().empty());
    QTest::qWait(200);
    open = true;
    gamer.pc.change([](PcState& state) { state.idle_seconds = 0; });
    QTest::qWait(500);
    QCOMPARE(gamer.outcomes(), "uploading");
    gamer.play(false);
    EVENTUALLY(gamer.outcomes() == "accepted");
    QCOMPARE(gamer.view().pause_reason, PauseReason::in_use);
  }

  void each_gpu_has_its_own_checked_trainer_and_its_own_switch() {
    Gamer gamer(2, 100'000, {{"volunteers", "2"}});
    gamer.start();
    EVENTUALLY(trainers().size() == 2 &&
               History(gamer.home().history_file()).count({.outcome = UnitOutcome::accepted}) > 1);
    const std::vector<TrainerOptions> started = gamer.pc.trainers();
    QVERIFY(started.size() == 2 && started[0].device != started[1].device && started[0].check && started[1].check);

    gamer.set([](Preferences& preferences) { preferences.devices[FakePc::uuid(0)] = false; });
    EVENTUALLY(trainers().size() == 1 && gamer.view().devices[0].pause_reason == PauseReason::switched_off);
    gamer.pc.change([](PcState& state) { state.gpus[FakePc::uuid(1)].celsius = 76; });
    EVENTUALLY(gamer.view().sentence.ends_with("Slowed down to stay under 78 °C."));
    gamer.pc.change([](PcState& state) { state.gpus[FakePc::uuid(1)].celsius = 80; });
    EVENTUALLY(trainers().empty() && gamer.view().pause_reason == PauseReason::too_hot);
    gamer.pc.change([](PcState& state) { state.gpus.clear(); });
    EVENTUALLY(gamer.view().pause_reason == PauseReason::driver_gone);
  }

  void a_gpu_that_was_not_ready_at_boot_is_found_later() {
    Gamer gamer(0, one_long_round, long_units());
    gamer.start();
    EVENTUALLY(gamer.view().pause_reason == PauseReason::unusable);
    QVERIFY(!gamer.view().why_no_gpu.empty() && gamer.pc.trainers().empty());
    gamer.pc.change([](PcState& state) { state.gpus[FakePc::uuid(0)] = {.watts = 200}; });
    EVENTUALLY(gamer.is_finished());
    gamer.volunteer.reset();
    const DayUsage usage = total_of(History(gamer.home().history_file()).days());
    QVERIFY(usage.seconds > 0 && usage.bytes_up > gamer.project.status().bytes_up);
    QCOMPARE_LT(std::abs((usage.kwh.value_or(0) * 3.6e6 / usage.seconds) - 200), 1e-6);
  }

  void a_gpu_that_computes_wrongly_is_told_so_and_sends_nothing() {
    Gamer gamer(1, 1);
    const Path faulty = gamer.project.scratch() / "faulty-trainer";
    const Json ready = {{"version", 1},        {"event", "ready"},        {"device", "GPU"},
                        {"precision", "bf16"}, {"built_with_cuda", true}, {"fault", "logits: off by 0.4"}};
    write_file(faulty, "#!/bin/sh\necho '" + to_text(ready) + "'\nexec cat\n");
    std::filesystem::permissions(faulty, std::filesystem::perms::owner_all);
    gamer.options.edges.adapt_trainer = [&, real = gamer.options.edges.adapt_trainer](TrainerOptions options) {
      if (std::filesystem::exists(faulty)) options.program = faulty;
      return real(options);
    };
    gamer.start();
    EVENTUALLY(gamer.view().activity == Activity::stuck);
    VERIFY_CONTAINS(gamer.view().projects.at(0).problem, "failed its self-test (logits: off by 0.4)");
    QCOMPARE(gamer.outcomes(), "");
    std::filesystem::remove(faulty);
    gamer.volunteer->try_again(gamer.project.invite().project_key);
    EVENTUALLY(gamer.is_finished());
  }

  void finishing_the_unit_stops_after_it_and_the_pause_survives_a_restart() {
    Gamer gamer(1, 2 * one_long_round, long_units());
    gamer.start();
    EVENTUALLY(gamer.unit_done() > 0);
    gamer.set([](Preferences& preferences) { preferences.pause = Pause::after_unit; });
    EVENTUALLY(gamer.outcomes() == "accepted" && gamer.view().pause_reason == PauseReason::paused &&
               trainers().empty());
    gamer.volunteer.reset();
    gamer.start();
    EVENTUALLY(gamer.view().pause_reason == PauseReason::paused);
    QCOMPARE(gamer.outcomes(), "accepted");
  }

  void the_data_cap_stops_work_and_is_remembered() {
    Gamer gamer(1, 100'000);
    gamer.start();
    gamer.set([](Preferences& preferences) { preferences.monthly_data_gb = 1e-4; });
    EVENTUALLY(gamer.view().pause_reason == PauseReason::data_cap);
    gamer.volunteer.reset();
    gamer.start();
    QCOMPARE_GE(gamer.view().bytes_this_month, 100'000);
  }

  void projects_share_a_device_and_one_can_be_watched_left_or_down() {
    Gamer gamer(1, 100'000);
    TestProject second(100'000, {{"name", "Second"}});
    TestProject watched(1, {{"name", "Watched"}});
    second.serve();
    watched.serve();
    gamer.start();
    gamer.volunteer->set_watched(true);
    gamer.set([](Preferences& preferences) {
      preferences.profile = {"Zoë", "Owls"};
      preferences.grace_seconds = 1;
    });
    gamer.volunteer->join(second.invite());
    gamer.volunteer->join(watched.invite(), false);
    EVENTUALLY(gamer.project.status().round > 3 && second.status().round > 3);
    EVENTUALLY(gamer.view().projects[1].leaderboard.value_or(Leaderboard()).own.value_or(LeaderboardEntry()).team ==
               "Owls");
    EVENTUALLY(gamer.view().projects[2].joined.name == "Watched");
    QCOMPARE(watched.status().bytes_down, 0);

    gamer.project.stop_serving();
    const int64_t round = second.status().round;
    EVENTUALLY(second.status().round > round + 3);
    gamer.volunteer->leave(second.invite().project_key);
    QVERIFY(!std::filesystem::exists(gamer.home().cache_of(second.invite().project_key)));
    const History history(gamer.home().history_file());
    QVERIFY(history.count({.text = "Second"}) > 3 && history.unsettled(second.invite().project_key).empty());
    QCOMPARE(gamer.view().projects.size(), 2U);
    EVENTUALLY(gamer.view().activity == Activity::connecting && !gamer.pc.kept_awake());
    EVENTUALLY(gamer.view().sentence.find(" is offline.") != std::string::npos);
  }

  void leaving_one_project_does_not_wait_for_the_unit_of_another() {
    Gamer gamer(1, one_long_round, long_units());
    TestProject second(one_long_round, long_units());
    second.serve();
    gamer.options.overrides.pace = 0.02;
    gamer.start();
    gamer.volunteer->join(second.invite());
    EVENTUALLY(gamer.unit_done() > 0);
    const bool first_is_at_hand = gamer.view().devices[0].work.project == gamer.project.invite().project_key;
    gamer.volunteer->leave((first_is_at_hand ? second : gamer.project).invite().project_key);
    QCOMPARE(gamer.outcomes(), "training");
  }

  void a_brief_error_does_not_give_the_turn_to_another_project() {
    std::atomic<int> downloads = 0;
    Gamer gamer(1, 1);
    TestProject second(1);
    second.serve();
    hinder(gamer, [&](const TransportRequest& request, const std::stop_token&) {
      if (request.download_to && ++downloads <= 2) throw NetworkError("The line dropped.");
    });
    std::atomic<int> most_at_once = 0;
    gamer.options.log = [&](const std::string&) {
      const int64_t open = History(gamer.home().history_file()).count({.outcome = UnitOutcome::training});
      most_at_once = std::max<int>(most_at_once, static_cast<int>(open));
    };
    gamer.start();
    gamer.volunteer->join(second.invite());
    EVENTUALLY(gamer.outcomes() == "accepted accepted");
    QCOMPARE(most_at_once.load(), 1);
  }

  void a_result_outlives_the_gpu_that_trained_it() {
    std::atomic<bool> open = false;
    Gamer gamer(1, 1);
    hinder(gamer, hold_uploads_until(open));
    gamer.start();
    EVENTUALLY(gamer.view().activity == Activity::uploading);
    gamer.volunteer.reset();
    gamer.pc.change([](PcState& state) { state.gpus.clear(); });
    open = true;
    gamer.start();
    EVENTUALLY(gamer.outcomes() == "accepted");
  }

  void a_pause_holds_even_when_it_cannot_be_saved() {
    Gamer gamer(1, one_long_round, long_units());
    gamer.start();
    EVENTUALLY(gamer.unit_done() > 0);
    write_file(gamer.home().settings_file(), "{\"always\": fals");
    VERIFY_FAILS(gamer.set([](Preferences& preferences) { preferences.pause = Pause::until_resumed; }), "not saved");
    EVENTUALLY(gamer.view().pause_reason == PauseReason::paused && trainers().empty());
  }

  void a_key_press_ends_a_units_training_although_another_project_was_started_by_hand() {
    Gamer gamer(1, 2 * one_long_round, {{"recipe.steps", "1000"}});
    TestProject practice(3);
    practice.serve();
    gamer.start();
    EVENTUALLY(gamer.unit_done() > 0);
    gamer.volunteer->join(practice.invite());
    gamer.volunteer->work_now_for(practice.invite().project_key, true);
    gamer.pc.change([](PcState& state) { state.idle_seconds = 0; });
    EVENTUALLY(practice.status().finished() && gamer.view().pause_reason == PauseReason::in_use);
    QCOMPARE(gamer.project.status().accepted, 0);
  }

  void a_project_that_no_device_fits_is_not_shown_as_getting_work() {
    Gamer gamer(1, one_long_round);
    gamer.pc.change([](PcState& state) { state.gpus[FakePc::uuid(0)].free_memory_bytes = 100'000'000; });
    gamer.start();
    const auto donation = [&] { return gamer.view().projects.at(0).donation; };
    EVENTUALLY(!donation().has_device && donation().sentence.starts_with("Waiting for GPU memory"));
    gamer.pc.change([](PcState& state) { state.gpus[FakePc::uuid(0)].free_memory_bytes = 6'000'000'000; });
    EVENTUALLY(donation().has_device && donation().pause_reason == PauseReason::none);
  }

  void a_lent_cpu_works_for_that_project_alone() {
    Gamer gamer(0, 1);
    TestProject practice(3);
    practice.serve();
    gamer.start();
    gamer.volunteer->join(practice.invite());
    gamer.volunteer->lend_cpu_to(practice.invite().project_key);
    EVENTUALLY(practice.status().finished() && gamer.view().pause_reason == PauseReason::unusable);
    QCOMPARE(gamer.project.status().bytes_down, 0);
  }
};

QTEST_GUILESS_MAIN(TestVolunteer)
#include "test_volunteer.moc"
