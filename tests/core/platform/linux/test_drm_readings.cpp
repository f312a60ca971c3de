// These tests run the probes on amdgpu, i915, xe and nouveau, whose files are made up in the kernel's formats.
#include "core/platform/linux/gpu/drm_probe.h"
#include "tests/core/platform/linux/watched_pc.h"

using namespace lullwork;

namespace {

constexpr int64_t gib = int64_t{1} << 30;
constexpr const char* slot = "0000:03:00.0";

// FakeKernel provides a sysfs with one card, and a /proc that lists made-up descriptors for real processes.
class FakeKernel {
 public:
  explicit FakeKernel(const std::string& driver, bool in_container = false) : probe_(config(in_container)) {
    make_folder(card());
    if (!driver.empty()) std::filesystem::create_symlink("../../../bus/pci/drivers/" + driver, card() / "driver");
  }

  ProbeConfig config(bool in_container = false) const {
    return {.pci_devices = folder_.path() / "pci",
            .proc_folder = folder_.path() / "proc",
            .in_container = in_container,
            .timeouts = long_timeouts};
  }
  Path card() const { return folder_.path() / "pci" / slot; }

  void set(const std::map<std::string, std::string>& files) const {
    for (const auto& [name, value] : files) {
      make_folder((card() / name).parent_path());
      write_file(card() / name, value + "\n");
    }
  }

  void open(const NamedProgram& program, int descriptor, int client, const std::string& usage,
            const std::string& address = slot) const {
    const Path process = folder_.path() / "proc" / std::to_string(program.id());
    const std::string name = std::to_string(descriptor);
    make_folder(process / "fd");
    make_folder(process / "fdinfo");
    if (!std::filesystem::is_symlink(process / "fd" / name))
      std::filesystem::create_symlink("/dev/dri/renderD128", process / "fd" / name);
    write_file(process / "fdinfo" / name,
               formatted("pos:\t0\nflags:\t02100002\ndrm-client-id:\t{}\ndrm-pdev:\t{}\n{}", client, address, usage));
  }

  // Each reading is one second after the last.
  GpuReadings read_all() { return probe_.read_at({gpu}, ++seconds_); }
  GpuReading read() { return read_all().at(gpu.uuid); }

  Gpu gpu{.uuid = "GPU-card", .memory_bytes = 8 * gib, .pci_address = slot, .in_nvml = false};

 private:
  ScratchFolder folder_;
  DrmProbe probe_;
  double seconds_ = 0;
};

std::string busy(const char* engine, int64_t milliseconds) {
  return formatted("drm-engine-{}:\t{} ns\n", engine, milliseconds * 1'000'000);
}

// Returns the other processes in sorted order, each as "program load draws|computes".
std::string others_in(const GpuReading& reading) {
  std::vector<std::string> lines;
  lines.reserve(reading.other_processes.size());
  for (const GpuProcess& process : reading.other_processes)
    lines.push_back(formatted("{} {} {}", process.program, process.load_percent.value_or(0),
                              process.uses_graphics ? "draws" : "computes"));
  std::ranges::sort(lines);
  return joined(lines, ", ");
}

}  // namespace

class TestDrmReadings : public QObject {
  Q_OBJECT

 private slots:
  void amdgpu_gives_its_edge_temperature_power_load_and_free_memory() {
    FakeKernel kernel("amdgpu");
    kernel.set({{"hwmon/hwmon4/name", "amdgpu"},
                {"hwmon/hwmon4/temp1_input", "61000"},
                {"hwmon/hwmon4/temp2_input", "94000"},
                {"hwmon/hwmon4/power1_average", "187500000"},
                {"gpu_busy_percent", "0"},
                {"mem_info_vram_total", std::to_string(8 * gib)},
                {"mem_info_vram_used", std::to_string(3 * gib)}});
    const GpuReading reading = kernel.read();
    QVERIFY(reading.celsius == 61 && reading.watts == 187.5 && reading.free_memory_bytes == 5 * gib);
    QVERIFY(reading.load_percent == 0 && reading.has_per_process_load);

    // One busy instant is taken for a frame of the desktop. A lasting load that no visible process explains is not.
    kernel.read();
    kernel.read();
    kernel.set({{"gpu_busy_percent", "100"}});
    const GpuReading spike = kernel.read();
    QVERIFY(spike.load_percent == 25 && spike.has_per_process_load);
    const GpuReading lasting = kernel.read();
    QVERIFY(lasting.load_percent == 50 && !lasting.has_per_process_load);

    kernel.gpu.kind = CardKind::integrated;
    QVERIFY(!kernel.read().free_memory_bytes);
  }

  void a_game_is_told_from_a_video_and_from_our_trainers() {
    FakeKernel kernel("amdgpu");
    const NamedProgram game("eldenring.exe");
    const NamedProgram player("mpv");
    const NamedProgram notebook("notebook");
    const NamedProgram trainer("lullwork-trainer-vulkan");
    const auto set_usage = [&](int64_t second) {
      // The game has one client behind two descriptors, a second client, and a third on another card.
      for (const int descriptor : {7, 8})
        kernel.open(game, descriptor, 1, "drm-memory-vram:\t3145728 KiB\n" + busy("gfx", 400 * second));
      kernel.open(game, 9, 2, busy("gfx", 200 * second));
      kernel.open(game, 10, 3, busy("gfx", 900 * second), "0000:0a:00.0");
      kernel.open(player, 7, 4, busy("dec", 800 * second));
      // amdgpu names an engine only once it has been used.
      kernel.open(notebook, 7, 5, second == 1 ? "" : busy("compute", 300));
      kernel.open(trainer, 7, 6, busy("gfx", 350 * second));
    };
    set_usage(1);
    QVERIFY(!kernel.read().load_percent);
    set_usage(2);
    const GpuReading reading = kernel.read();
    QCOMPARE(others_in(reading), "eldenring.exe 60 draws, mpv 0 computes, notebook 30 computes");
    QVERIFY(reading.load_percent == 95);
    QVERIFY(std::ranges::find(reading.other_processes, "eldenring.exe", &GpuProcess::program)->memory_bytes == 3 * gib);
  }

  void i915_gives_power_from_its_energy_and_free_memory_from_its_clients() {
    FakeKernel kernel("i915");
    const NamedProgram game("game");
    const auto set_usage = [&](int64_t milliseconds, int64_t joules) {
      kernel.open(game, 5, 1,
                  "drm-resident-system0:\t4096 MiB\ndrm-resident-local0:\t1024 MiB\n" + busy("render", milliseconds));
      kernel.set({{"hwmon/hwmon1/name", "i915_gt0"},
                  {"hwmon/hwmon1/energy1_input", "5"},
                  {"hwmon/hwmon2/name", "i915"},
                  {"hwmon/hwmon2/energy1_input", std::to_string(joules * 1'000'000)}});
      return kernel.read();
    };
    QVERIFY(!set_usage(1000, 500).watts);
    const GpuReading reading = set_usage(1500, 620);
    QVERIFY(reading.watts == 120 && reading.load_percent == 50 && reading.free_memory_bytes == 7 * gib);
    QVERIFY(!reading.celsius && reading.has_per_process_load);
    // A counter that steps back and then catches up has done no work.
    QVERIFY(set_usage(1100, 0).load_percent == 0);
    QVERIFY(set_usage(1600, 10).load_percent == 10);
  }

  void xe_counts_cycles_and_has_its_package_as_the_second_sensor() {
    FakeKernel kernel("xe");
    kernel.set(
        {{"hwmon/hwmon3/name", "xe"}, {"hwmon/hwmon3/temp2_input", "57000"}, {"hwmon/hwmon3/temp3_input", "70000"}});
    const NamedProgram job("blender");
    GpuReading reading;
    for (const int64_t second : {1, 2}) {
      kernel.set({{"hwmon/hwmon3/energy2_input", std::to_string(second * 90'000'000)}});
      kernel.open(job, 5, 1,
                  formatted("drm-resident-vram0:\t2097152 KiB\ndrm-cycles-rcs:\t0\ndrm-total-cycles-rcs:\t{0}\n"
                            "drm-cycles-ccs:\t{1}\ndrm-total-cycles-ccs:\t{0}\ndrm-engine-capacity-ccs:\t4\n",
                            second * 19'200'000, second * 14'400'000));
      reading = kernel.read();
    }
    QCOMPARE(others_in(reading), "blender 75 computes");
    QVERIFY(reading.celsius == 57 && reading.watts == 90 && reading.free_memory_bytes == 6 * gib);
  }

  void nouveau_has_sensors_but_no_loads_and_nonsense_is_no_reading() {
    FakeKernel kernel("nouveau");
    kernel.set({{"hwmon/hwmon0/name", "nouveau"},
                {"hwmon/hwmon0/temp1_input", "48000"},
                {"hwmon/hwmon0/power1_input", "30000000"}});
    const GpuReading reading = kernel.read();
    QVERIFY(reading.celsius == 48 && reading.watts == 30 && !reading.load_percent && !reading.has_per_process_load);
    for (const char* const nonsense : {"", "0", "-22000", "511000", "hot", "99999999999999999999"}) {
      kernel.set({{"hwmon/hwmon0/temp1_input", nonsense}});
      QVERIFY2(!kernel.read().celsius, nonsense);
    }
  }

  void a_sleeping_card_is_left_alone_and_only_a_driver_that_was_there_can_go() {
    FakeKernel kernel("amdgpu", true);
    kernel.set({{"hwmon/hwmon0/temp1_input", "40000"}, {"power/runtime_status", "suspended"}});
    const GpuReading asleep = kernel.read();
    QVERIFY(asleep.asleep && !asleep.celsius);
    kernel.set({{"power/runtime_status", "active"}});
    const GpuReading in_container = kernel.read();
    QVERIFY(in_container.celsius == 40 && !in_container.has_per_process_load);
    std::filesystem::remove_all(kernel.card());
    QVERIFY(kernel.read_all().empty());
    QCOMPARE(FakeKernel("").read_all().size(), 1U);
  }

  void the_watcher_reads_these_cards_even_while_nvml_hangs() {
    const NvmlScript script;
    const ScopedEnvironment environment(desktop_environment({script.environment()}));
    NvmlScript::load_here();
    const FakeKernel kernel("amdgpu");
    kernel.set({{"hwmon/hwmon0/temp1_input", "66000"}});
    ProbeConfig config = kernel.config();
    config.power_supplies = kernel.card() / "none";
    config.timeouts = short_timeouts;
    std::unique_ptr<PcWatcher> watcher = watch_pc(config);
    const WatchList list{.system_gpus = {kernel.gpu}};
    EVENTUALLY(watcher->poll(list).gpus.size() == 2);
    QVERIFY(watcher->poll({.gpus = false, .system_gpus = {kernel.gpu}}).gpus.empty());
    script.update({.hangs = true});
    PcState state;
    EVENTUALLY((state = watcher->poll(list)).gpus.size() == 1 && state.gpus.contains("GPU-card"));
    QVERIFY(state.gpus.at("GPU-card").celsius == 66);
    script.update({});
    watcher.reset();
    EVENTUALLY(script.open_sessions() == 0);
  }
};

QTEST_GUILESS_MAIN(TestDrmReadings)
#include "test_drm_readings.moc"
