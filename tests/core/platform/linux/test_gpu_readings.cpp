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
  const PcState state = pc.poll();
  for (const GpuProcess& process : state.gpus.at("GPU-aaaa").other_processes)
    loads.push_back(process.load_percent.value_or(-1));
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
    const PcState state = WatchedPc({script.environment()}).poll();
    const GpuReading& hot = state.gpus.at("GPU-aaaa");
    QVERIFY(hot.load_percent == 97 && hot.celsius == 91 && hot.watts == 187.5 && hot.free_memory_bytes == 11LL << 30);
    QVERIFY(hot.has_per_process_load && hot.other_processes.empty());
    const GpuReading& other = state.gpus.at("GPU-bbbb");
    QVERIFY(!other.load_percent && !other.celsius && !other.watts && !other.free_memory_bytes);
    QVERIFY(!other.has_per_process_load && !other.other_processes.at(0).load_percent &&
            !other.other_processes.at(0).memory_bytes);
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
    std::vector<GpuProcess> other_processes = pc.poll().gpus.at("GPU-aaaa").other_processes;
    std::ranges::sort(other_processes, {}, &GpuProcess::program);
    QCOMPARE(other_processes.size(), 2U);
    QCOMPARE(other_processes[0].program, "a-game-with-a-long-name");
    QVERIFY(other_processes[0].uses_graphics && other_processes[0].load_percent == 60 &&
            other_processes[0].memory_bytes == 5);
    QVERIFY(other_processes[1].program == "notebook" && !other_processes[1].uses_graphics &&
            other_processes[1].load_percent == 0);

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

  void in_a_container_our_trainer_is_never_another_program() {
    // Inside the container, the host's id for the trainer belongs to an unrelated process.
    const NamedProgram unrelated("editor");
    const ScriptedProcess ours{unrelated.id(), false, 99};
    const ScriptedProcess earlier_job{5'000'001, true, 10};
    const ScriptedProcess game{5'000'002, true, 70};
    const NvmlScript script(with_processes({earlier_job}));
    const WatchedPc pc({script.environment()}, long_timeouts, true);
    QCOMPARE(loads_of_others(pc), std::vector{10});

    const NamedProgram trainer("lullwork-trainer");
    script.update(with_processes({{earlier_job.id, false, 10}, ours}));
    QCOMPARE(loads_of_others(pc), std::vector{10});
    script.update(with_processes({ours, game}));
    QCOMPARE(loads_of_others(pc), std::vector{70});
    const GpuReading reading = pc.poll().gpus.at("GPU-aaaa");
    QVERIFY(!reading.has_per_process_load && reading.other_processes.at(0).program.empty());
  }

  void in_a_container_a_vulkan_trainer_accounts_for_one_process_that_draws() {
    const NvmlScript script;
    const WatchedPc pc({script.environment()}, long_timeouts, true);
    const NamedProgram trainer("lullwork-trainer-vulkan", {"--device", "vulkan:aaaa"});
    const NamedProgram on_another_card("lullwork-trainer-vulkan", {"--device", "vulkan:bbbb"});
    const ScriptedProcess ours{5'000'002, true, 99};
    script.update(with_processes({ours}));
    QCOMPARE(loads_of_others(pc), std::vector<int>());
    script.update(with_processes({{5'000'001, true, 70}, ours}));
    QCOMPARE(loads_of_others(pc), std::vector{70});
  }

  void a_driver_may_come_late_vanish_and_return() {
    const NvmlScript script({.loaded = false});
    const WatchedPc pc({script.environment()});
    QVERIFY(pc.poll().gpus.empty() && find_nvidia_gpus().empty());
    for (int time = 0; time < 2; ++time) {
      script.update({});
      EVENTUALLY(pc.poll().gpus.size() == 1);
      QCOMPARE(script.open_sessions(), 1);
      script.update({.loaded = false});
      QVERIFY(pc.poll().gpus.empty());
    }
  }

  void a_lost_card_leaves_the_other() {
    const ScriptedCard second_card{.name = "GeForce RTX 3060", .uuid = "GPU-bbbb"};
    const NvmlScript script({.cards = {{}, second_card}});
    const WatchedPc pc({script.environment()});
    QCOMPARE(pc.poll().gpus.size(), 2U);
    script.update({.cards = {{.lost = true}, second_card}});
    for (int i = 0; i < 3; ++i) {
      const PcState state = pc.poll();
      QVERIFY(state.gpus.size() == 1 && state.gpus.contains("GPU-bbbb"));
    }
    script.update({.cards = {{}, second_card}});
    EVENTUALLY(pc.poll().gpus.size() == 2);
  }

  void the_driver_is_left_alone_on_battery_and_when_unwanted() {
    const NvmlScript script;
    PrivateBus bus;
    bus.set_on_battery(true);
    WatchedPc pc({script.environment(), bus.environment()});
    QVERIFY(pc.poll().gpus.empty());
    QCOMPARE(script.starts(), 0);

    bus.set_on_battery(false);
    QCOMPARE(pc.poll().gpus.size(), 1U);
    bus.set_on_battery(true);
    QVERIFY(pc.poll().gpus.empty());
    EVENTUALLY(script.open_sessions() == 0);

    bus.set_on_battery(false);
    QCOMPARE(pc.poll().gpus.size(), 1U);
    pc.list.gpus = false;
    QVERIFY(pc.poll().gpus.empty());
    EVENTUALLY(script.open_sessions() == 0);
    pc.poll();
    QCOMPARE(script.starts(), 2);
  }

  void a_driver_that_hangs_turns_unknown_and_holds_up_nothing() {
    const NvmlScript script;
    // The environment must outlive the watcher, whose thread is still inside the driver when the watcher is destroyed.
    const ScopedEnvironment environment(script.environment());
    WatchedPc pc({}, short_timeouts);
    pc.list.programs = {"lull-test-hang"};
    EVENTUALLY(pc.poll().gpus.size() == 1);
    script.update({.hangs = true});
    EVENTUALLY(pc.poll().gpus.empty());
    const NamedProgram game("lull-test-hang");
    EVENTUALLY(pc.games(DetectedGame::Kind::listed) == "[lull-test-hang]");
    pc.watcher.reset();
    QCOMPARE(script.open_sessions(), 1);
    script.update({});
    EVENTUALLY(script.open_sessions() == 0);
  }

  void gpu_vendors_are_found_without_a_driver() {
    const ScratchFolder pci;
    const auto add = [&](const char* slot, const char* vendor, const char* kind) {
      make_folder(pci.path() / slot);
      write_file(pci.path() / slot / "vendor", vendor);
      write_file(pci.path() / slot / "class", kind);
    };
    add("chipset", "0x8086\n", "0x060000\n");
    add("virtual", "0x1234\n", "0x030000\n");
    QVERIFY(find_gpu_vendors(pci.path()).empty() && find_gpu_vendors(pci.path() / "absent").empty());
    add("radeon", "0x1002\n", "0x030000\n");
    add("laptop", "0x10de\n", "0x030200\n");
    add("second", "0x10de\n", "0x030000\n");
    QCOMPARE(joined(find_gpu_vendors(pci.path()), " "), "NVIDIA AMD");
  }
};

QTEST_GUILESS_MAIN(TestGpuReadings)
#include "test_gpu_readings.moc"
