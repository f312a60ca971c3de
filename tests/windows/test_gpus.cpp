#include <set>

#include "core/base/json.h"
#include "core/base/text.h"
#include "core/base/this_process.h"
#include "core/platform/gpus.h"
#include "core/platform/windows/gpu_probe.h"
#include "tests/windows/support.h"

using namespace lullwork;

namespace {

// Two cards, on buses 1 and 5.
class Driver {
 public:
  Driver() {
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

}  // namespace

TEST_CASE("NVML names the cards") {
  const Driver driver;
  const std::vector<Gpu> gpus = find_gpus();
  REQUIRE(gpus.size() == 2);
  CHECK(gpus[1].uuid == "GPU-b");
  CHECK(gpus[1].driver == "580.65");
}

TEST_CASE("the counters tell a game from a video and from our own trainer, card by card") {
  constexpr const char* first = "0x00000000_0x0000C7A1";
  constexpr const char* second = "0x00000001_0x0000000B";
  const Driver driver;
  Actor game({"deaf"}, "game.exe");
  Actor player({"deaf"}, "player.exe");
  Actor trainer({"deaf"}, "lullwork-trainer.exe");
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
  CHECK(!readings.at("GPU-a").knows_load_by_process);
  REQUIRE(eventually([&] { return (readings = probe.read()).at("GPU-a").knows_load_by_process; }));

  REQUIRE(readings.at("GPU-a").others.size() == 1);
  const GpuUser drawing = readings.at("GPU-a").others[0];
  CHECK(drawing.program == "game.exe");
  CHECK(drawing.draws);
  CHECK(drawing.load_percent == 63);
  CHECK(drawing.memory_bytes == 3'000'000'000);
  const GpuUser computing = readings.at("GPU-b").others.at(0);
  CHECK(!computing.draws);
  CHECK(computing.load_percent == 40);

  // The policy then goes by the whole card's load.
  set_gpu_counters({}, {});
  CHECK(eventually([&] { return !(readings = probe.read()).at("GPU-a").knows_load_by_process; }));
  CHECK(readings.at("GPU-a").load_percent == 97);
}

TEST_CASE("Device Manager's cards have vendors, and different LUIDs") {
  std::set<uint64_t> luids;
  for (const DisplayCard& card : display_cards()) {
    CHECK(card.vendor.size() == 4);
    if (card.luid) CHECK(luids.insert(*card.luid).second);
  }
  // Wine has one of its own for the display.
  if (SharedLibrary("ntdll.dll").function<void()>("wine_get_version") != nullptr) CHECK(luids.size() == 1);
}
