// These tests cover the GPU probes on Windows.
#include <nlohmann/json.hpp>
#include <set>

#include "core/base/json.h"
#include "core/base/process/this_process.h"
#include "core/base/text/text.h"
#include "core/platform/gpus.h"
#include "core/platform/windows/gpu_probe.h"
#include "tests/windows/support.h"

using namespace lullwork;

namespace {

// FakeNvml loads a fake driver with two cards, on the PCI buses 1 and 5.
class FakeNvml {
 public:
  FakeNvml() {
    const auto card = [](const char* uuid, int bus) {
      return Json{
          {"name", "GeForce RTX 4070"}, {"uuid", uuid}, {"pci_bus", bus}, {"celsius", 61}, {"load_percent", 97}};
    };
    write_file(script_, to_text({{"cards", {card("GPU-a", 1), card("GPU-b", 5)}}}));
    ::_putenv_s("LULLWORK_FAKE_NVML", script_.string().c_str());
  }

 private:
  SharedLibrary nvml_{sibling_program("fakes/nvml.dll")};
  ScratchFolder folder_;
  Path script_ = folder_.path() / "script.json";
};

std::string engine(int64_t process, const char* luid, const char* type) {
  return formatted("pid_{}_luid_{}_phys_0_eng_0_engtype_{}", process, luid, type);
}

// One adapter is at 61.4 °C and 72% of its power limit, and the other's driver has no sensors.
constexpr DWORD radeon_luid = 0xD2B4;
constexpr DWORD integrated_luid = 0xE001;
int open_adapters = 0;

LONG WINAPI open_adapter(d3dkmt::OpenAdapterFromLuid* request) {
  if (request->luid.LowPart != radeon_luid && request->luid.LowPart != integrated_luid) return -1;
  request->adapter = request->luid.LowPart;
  ++open_adapters;
  return 0;
}

LONG WINAPI query_adapter(const d3dkmt::QueryAdapterInfo* query) {
  if (query->type != 62 || query->data_size != 64) return -1;
  if (query->adapter == radeon_luid)
    *static_cast<d3dkmt::AdapterPerformance*>(query->data) = {.power = 720, .temperature = 614};
  return 0;
}

LONG WINAPI close_adapter(const d3dkmt::CloseAdapter* /*request*/) {
  --open_adapters;
  return 0;
}

}  // namespace

TEST_CASE("NVML names the cards") {
  const FakeNvml driver;
  const std::vector<Gpu> gpus = find_nvidia_gpus();
  REQUIRE(gpus.size() == 2);
  CHECK(gpus[1].uuid == "GPU-b");
  CHECK(gpus[1].driver == "580.65");
}

TEST_CASE("the counters tell a game from a video and from our own trainer, card by card") {
  constexpr const char* first = "0x00000000_0x0000C7A1";
  constexpr const char* second = "0x00000001_0x0000000B";
  const FakeNvml driver;
  FakeProgram game({"deaf"}, "game.exe");
  FakeProgram player({"deaf"}, "player.exe");
  FakeProgram trainer({"deaf"}, "lullwork-trainer.exe");
  constexpr int64_t ended = 999'999;
  set_gpu_counters({{engine(game->id(), first, "3D"), 63.4},
                    {engine(game->id(), first, "Compute_0"), 12},
                    {engine(player->id(), first, "VideoDecode"), 80},
                    {engine(trainer->id(), first, "Cuda"), 99},
                    {engine(ended, first, "3D"), 99},
                    {engine(player->id(), second, "3D"), 0},
                    {engine(player->id(), second, "Cuda"), 40}},
                   {{formatted("pid_{}_luid_{}_phys_0", game->id(), first), 3e9}});
  GpuProbe probe(
      [] { return std::vector<DisplayCard>{{"8086", 0, 7}, {"10DE", 5, 0x10000000B}, {"10DE", 1, 0xC7A1}}; });
  GpuReadings readings = probe.read();
  CHECK(readings.at("GPU-a").celsius == 61);
  CHECK(!readings.at("GPU-a").has_per_process_load);
  REQUIRE(eventually([&] { return (readings = probe.read()).at("GPU-a").has_per_process_load; }));

  REQUIRE(readings.at("GPU-a").other_processes.size() == 1);
  const GpuProcess drawing = readings.at("GPU-a").other_processes[0];
  CHECK(drawing.program == "game.exe");
  CHECK(drawing.uses_graphics);
  CHECK(drawing.load_percent == 63);
  CHECK(drawing.memory_bytes == 3'000'000'000);
  const GpuProcess computing = readings.at("GPU-b").other_processes.at(0);
  CHECK(!computing.uses_graphics);
  CHECK(computing.load_percent == 40);

  // The policy then goes by the whole card's load.
  set_gpu_counters({}, {});
  CHECK(eventually([&] { return !(readings = probe.read()).at("GPU-a").has_per_process_load; }));
  CHECK(readings.at("GPU-a").load_percent == 97);
}

TEST_CASE("an idle program's GPU memory does not count, because that counter leaks") {
  constexpr const char* luid = "0x00000000_0x0000C7A1";
  const FakeNvml driver;
  FakeProgram browser({"deaf"}, "browser.exe");
  set_gpu_counters({{engine(browser->id(), luid, "3D"), 1}},
                   {{formatted("pid_{}_luid_{}_phys_0", browser->id(), luid), 9e9}});
  GpuProbe probe([] { return std::vector<DisplayCard>{{"10DE", 1, 0xC7A1}}; });
  GpuReadings readings;
  REQUIRE(eventually([&] { return (readings = probe.read()).at("GPU-a").has_per_process_load; }));
  CHECK(readings.at("GPU-a").other_processes.at(0).load_percent == 1);
  CHECK(!readings.at("GPU-a").other_processes.at(0).memory_bytes);
  set_gpu_counters({}, {});
}

TEST_CASE("other vendors' cards are read from the counters and D3DKMT, by LUID or else by their bus") {
  constexpr const char* radeon = "0x00000000_0x0000D2B4";
  FakeProgram game({"deaf"}, "game.exe");
  FakeProgram trainer({"deaf"}, "lullwork-trainer-vulkan.exe");
  set_gpu_counters({{engine(game->id(), radeon, "3D"), 30}, {engine(trainer->id(), radeon, "3D"), 55}}, {},
                   {{formatted("luid_{}_phys_0", radeon), 3e9}});
  const auto card = [](const char* uuid, const char* pci_address, const char* luid) {
    return Gpu{.uuid = uuid, .memory_bytes = 8'000'000'000, .pci_address = pci_address, .luid = luid, .in_nvml = false};
  };
  const std::vector<Gpu> gpus = {card("radeon", "", "b4d2000000000000"),
                                 card("restarted", "0000:0a:00.0", "1111000000000000"),
                                 card("integrated", "", "01e0000000000000"), card("unknown", "", "2222000000000000")};
  GpuProbe probe([] { return std::vector<DisplayCard>{{"1002", 10, radeon_luid}}; },
                 {open_adapter, query_adapter, close_adapter});
  GpuReadings readings;
  REQUIRE(eventually([&] { return (readings = probe.read(gpus)).at("radeon").has_per_process_load; }));
  for (const char* const uuid : {"radeon", "restarted"}) {
    const GpuReading& reading = readings.at(uuid);
    CHECK(reading.celsius == 61);
    CHECK(reading.power_percent == 72);
    CHECK(reading.load_percent == 85);
    CHECK(reading.free_memory_bytes == 5'000'000'000);
    REQUIRE(reading.other_processes.size() == 1);
    CHECK(reading.other_processes[0].program == "game.exe");
  }
  CHECK(!readings.at("integrated").celsius);
  CHECK(!readings.at("unknown").celsius);
  CHECK(open_adapters == 0);
  set_gpu_counters({}, {});
}

TEST_CASE("the system's own D3DKMT opens each adapter that Device Manager lists") {
  const d3dkmt::Functions functions = d3dkmt::system_functions();
  REQUIRE(functions.open != nullptr);
  for (const DisplayCard& card : display_cards()) {
    if (card.luid) CHECK(read_adapter_sensors(functions, *card.luid).has_value());
  }
}

TEST_CASE("Device Manager's cards have vendors, and different LUIDs") {
  std::set<uint64_t> luids;
  for (const DisplayCard& card : display_cards()) {
    CHECK(card.vendor.size() == 4);
    if (card.luid) CHECK(luids.insert(*card.luid).second);
  }
  // Wine has one adapter of its own for the display.
  if (SharedLibrary("ntdll.dll").function<void()>("wine_get_version") != nullptr) CHECK(luids.size() == 1);
}
