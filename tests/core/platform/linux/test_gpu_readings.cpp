// These tests run the watcher on a scripted NVML and on a made-up PCI bus.
#include <unistd.h>

#include "core/platform/gpus.h"
#include "tests/core/platform/linux/watched_pc.h"

using namespace lullwork;

namespace {

ScriptedDriver with_processes(const std::vector<ScriptedProcess>& processes) {
  return {.cards = {{.processes = processes}}};
}

// The tests give each process a different load, which identifies it.
std::vector<int> loads_of_others(const WatchedPc& pc) {
  std::vector<int> loads;
  const PcState state = pc.look();
  for (const GpuUser& user : state.gpus.at("GPU-aaaa").others) loads.push_back(user.load_percent.value_or(-1));
  std::ranges::sort(loads);
  return loads;
}

}  // namespace

class TestGpuReadings : public QObject {
  Q_OBJECT

 private slots:
  void two_cards_are_read_and_nothing_is_invented() {
    const ScriptedCard silent{"Silent", "GPU-bbbb", 86, {}, 0, {}, {}, {}, false, false, {{1, false, 50, {}}}};
    const NvmlScript script(
        {.cards = {{.used_memory_bytes = 1 << 30, .load_percent = 97, .celsius = 91, .watts = 187.5}, silent}});
    const PcState state = WatchedPc({script.environment()}).look();
    const GpuReading& hot = state.gpus.at("GPU-aaaa");
    QVERIFY(hot.load_percent == 97 && hot.celsius == 91 && hot.watts == 187.5 && hot.free_memory_bytes == 11LL << 30);
    QVERIFY(hot.knows_load_by_process && hot.others.empty());
    const GpuReading& other = state.gpus.at("GPU-bbbb");
    QVERIFY(!other.load_percent && !other.celsius && !other.watts && !other.free_memory_bytes);
    QVERIFY(!other.knows_load_by_process && !other.others.at(0).load_percent && !other.others.at(0).memory_bytes);
    QCOMPARE(script.open_sessions(), 0);
  }

  void other_processes_are_named_and_ours_left_out() {
    const NamedProgram game("a-game-with-a-long-name");
    const NamedProgram resting("notebook");
    std::optional<NamedProgram> trainer(std::in_place, "lullwork-trainer");
    // The game is in both of the driver's lists.
    const NvmlScript script(with_processes({{game.id(), true, 60, 5},
                                            {game.id(), false, 60, 5},
                                            {resting.id()},
                                            {trainer->id(), false, 99},
                                            {::getpid(), true, 1}}));
    const WatchedPc pc({script.environment()});
    std::vector<GpuUser> others = pc.look().gpus.at("GPU-aaaa").others;
    std::ranges::sort(others, {}, &GpuUser::program);
    QCOMPARE(others.size(), 2U);
    QCOMPARE(others[0].program, "a-game-with-a-long-name");
    QVERIFY(others[0].draws && others[0].load_percent == 60 && others[0].memory_bytes == 5);
    QVERIFY(others[1].program == "notebook" && !others[1].draws && others[1].load_percent == 0);

    // The driver still lists a trainer that is ending, or has just ended.
    trainer->end();
    QCOMPARE(loads_of_others(pc), (std::vector{0, 60}));
    trainer.reset();
    QCOMPARE(loads_of_others(pc), (std::vector{0, 60}));
  }

  void a_long_list_of_processes_is_read_whole() {
    std::vector<ScriptedProcess> processes;
    for (int64_t id = 5'000'000; id < 5'000'300; ++id) processes.push_back({id, true, 1});
    const NvmlScript script(with_processes(processes));
    QCOMPARE(loads_of_others(WatchedPc({script.environment()})), std::vector(300, 1));
  }

  void in_a_container_our_trainer_is_never_a_stranger() {
    // Inside the container, the host's id for the trainer belongs to an unrelated process.
    const NamedProgram unrelated("editor");
    const ScriptedProcess ours{unrelated.id(), false, 99};
    const ScriptedProcess earlier_job{5'000'001, true, 10};
    const ScriptedProcess game{5'000'002, true, 70};
    const NvmlScript script(with_processes({earlier_job}));
    const WatchedPc pc({script.environment()}, endless, true);
    QCOMPARE(loads_of_others(pc), std::vector{10});

    const NamedProgram trainer("lullwork-trainer");
    script.play(with_processes({{earlier_job.id, false, 10}, ours}));
    QCOMPARE(loads_of_others(pc), std::vector{10});
    script.play(with_processes({ours, game}));
    QCOMPARE(loads_of_others(pc), std::vector{70});
    const GpuReading reading = pc.look().gpus.at("GPU-aaaa");
    QVERIFY(!reading.knows_load_by_process && reading.others.at(0).program.empty());
  }

  void in_a_container_a_vulkan_trainer_accounts_for_one_process_that_draws() {
    const NvmlScript script;
    const WatchedPc pc({script.environment()}, endless, true);
    const NamedProgram trainer("lullwork-trainer-vulkan", {"--device", "vulkan:aaaa"});
    const NamedProgram on_another_card("lullwork-trainer-vulkan", {"--device", "vulkan:bbbb"});
    const ScriptedProcess ours{5'000'002, true, 99};
    script.play(with_processes({ours}));
    QCOMPARE(loads_of_others(pc), std::vector<int>());
    script.play(with_processes({{5'000'001, true, 70}, ours}));
    QCOMPARE(loads_of_others(pc), std::vector{70});
  }

  void a_driver_may_come_late_vanish_and_return() {
    const NvmlScript script({.loaded = false});
    const WatchedPc pc({script.environment()});
    QVERIFY(pc.look().gpus.empty() && find_nvidia_gpus().empty());
    for (int time = 0; time < 2; ++time) {
      script.play({});
      EVENTUALLY(pc.look().gpus.size() == 1);
      QCOMPARE(script.open_sessions(), 1);
      script.play({.loaded = false});
      QVERIFY(pc.look().gpus.empty());
    }
  }

  void a_lost_card_leaves_the_other() {
    const ScriptedCard second_card{.name = "GeForce RTX 3060", .uuid = "GPU-bbbb"};
    const NvmlScript script({.cards = {{}, second_card}});
    const WatchedPc pc({script.environment()});
    QCOMPARE(pc.look().gpus.size(), 2U);
    script.play({.cards = {{.lost = true}, second_card}});
    for (int look = 0; look < 3; ++look) {
      const PcState state = pc.look();
      QVERIFY(state.gpus.size() == 1 && state.gpus.contains("GPU-bbbb"));
    }
    script.play({.cards = {{}, second_card}});
    EVENTUALLY(pc.look().gpus.size() == 2);
  }

  void the_driver_is_left_alone_on_battery_and_when_unwanted() {
    const NvmlScript script;
    PrivateBus bus;
    bus.set_on_battery(true);
    WatchedPc pc({script.environment(), bus.environment()});
    QVERIFY(pc.look().gpus.empty());
    QCOMPARE(script.starts(), 0);

    bus.set_on_battery(false);
    QCOMPARE(pc.look().gpus.size(), 1U);
    bus.set_on_battery(true);
    QVERIFY(pc.look().gpus.empty());
    EVENTUALLY(script.open_sessions() == 0);

    bus.set_on_battery(false);
    QCOMPARE(pc.look().gpus.size(), 1U);
    pc.list.gpus = false;
    QVERIFY(pc.look().gpus.empty());
    EVENTUALLY(script.open_sessions() == 0);
    pc.look();
    QCOMPARE(script.starts(), 2);
  }

  void a_driver_that_hangs_turns_unknown_and_holds_up_nothing() {
    const NvmlScript script;
    // The environment must outlive the watcher, whose thread is still inside the driver when the watcher is destroyed.
    const ScopedEnvironment environment(script.environment());
    WatchedPc pc({}, short_lived);
    pc.list.programs = {"lull-test-hang"};
    EVENTUALLY(pc.look().gpus.size() == 1);
    script.play({.hangs = true});
    EVENTUALLY(pc.look().gpus.empty());
    const NamedProgram game("lull-test-hang");
    EVENTUALLY(pc.games(GameSign::Kind::listed) == "[lull-test-hang]");
    pc.watcher.reset();
    QCOMPARE(script.open_sessions(), 1);
    script.play({});
    EVENTUALLY(script.open_sessions() == 0);
  }

  void card_makers_are_found_without_a_driver() {
    const ScratchFolder pci;
    const auto add = [&](const char* slot, const char* vendor, const char* kind) {
      make_folder(pci.path() / slot);
      write_file(pci.path() / slot / "vendor", vendor);
      write_file(pci.path() / slot / "class", kind);
    };
    add("chipset", "0x8086\n", "0x060000\n");
    add("virtual", "0x1234\n", "0x030000\n");
    QVERIFY(find_card_makers(pci.path()).empty() && find_card_makers(pci.path() / "absent").empty());
    add("radeon", "0x1002\n", "0x030000\n");
    add("laptop", "0x10de\n", "0x030200\n");
    add("second", "0x10de\n", "0x030000\n");
    QCOMPARE(joined(find_card_makers(pci.path()), " "), "NVIDIA AMD");
  }
};

QTEST_GUILESS_MAIN(TestGpuReadings)
#include "test_gpu_readings.moc"
