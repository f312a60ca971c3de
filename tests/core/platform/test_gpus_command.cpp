// This test runs `lullwork gpus` and `lullwork settings` on a PC with cards of every kind.
#include <nlohmann/json.hpp>

#include "core/base/process/this_process.h"
#include "tests/core/platform/sample_devices.h"
#include "tests/support/checks.h"
#include "tests/support/programs.h"
#include "tests/support/test_desktop.h"

using namespace lullwork;

namespace {

// An Installation is the real command line beside two scripts. One imitates a Vulkan trainer with the given cards, and
// the other a trainer without CUDA.
class Installation {
 public:
  explicit Installation(const std::vector<VulkanCard>& cards, const ScriptedDriver& nvidia) : nvml_(nvidia) {
    std::filesystem::copy_file(sibling_program("lullwork"), folder_.path() / "lullwork");
    write_script(folder_.path() / "lullwork-trainer-vulkan", echo_command(encode_vulkan_cards(cards)));
    write_script(folder_.path() / "lullwork-trainer", ready_trainer_script("fp32"));
  }

  Finished run(const Words& arguments) const {
    return Running(folder_.path() / "lullwork", arguments, nvml_.environment()).finish();
  }
  std::string home() const { return (folder_.path() / "home").string(); }

 private:
  ScratchFolder folder_;
  NvmlScript nvml_;
};

}  // namespace

class TestGpusCommand : public QObject {
  Q_OBJECT

 private slots:
  void gpus_lists_every_card_once_with_what_the_user_should_know() {
    const Installation pc({geforce_in_vulkan(0), radeon(1), iris(2), lavapipe(3)},
                          {.cards = {{.uuid = listed_key('a'), .celsius = std::nullopt},
                                     {"GeForce GTX 660", "GPU-eeee", 30, std::nullopt}}});
    const Json gpus = pc.run({"gpus", "--json"}).json();
    QCOMPARE(gpus.size(), 5U);
    QVERIFY(gpus[0]["device"] == "vulkan:0" && gpus[0]["name"] == "GeForce RTX 4070" &&
            gpus[0]["uuid"] == listed_key('a') && gpus[0]["memory_bytes"] == 12LL << 30 &&
            gpus[0]["driver"] == "580.65" && gpus[0]["usable"] == true);
    VERIFY_CONTAINS(to_text(gpus[0]["notes"]), "The larger package, named lullwork, trains on this card through CUDA");
    VERIFY_CONTAINS(to_text(gpus[0]["notes"]), "no temperature reading");
    QVERIFY(gpus[1]["device"] == "cuda:1" && gpus[1]["memory_bytes"].is_null() && gpus[1]["usable"] == false);
    VERIFY_CONTAINS(gpus[1]["problem"].get<std::string>(), "GTX 16 or newer. No Vulkan driver was found for it.");
    QVERIFY(gpus[2]["device"] == "vulkan:1" && gpus[2]["uuid"] == listed_key('b') && gpus[2]["kind"] == "discrete");
    const std::string text = pc.run({"gpus"}).out;
    VERIFY_CONTAINS(text, "off by default: lullwork settings device.vulkan:2=on");
    VERIFY_CONTAINS(text, "used only with --device vulkan:3");

    const auto set = [&](const char* change) { return pc.run({"settings", "--home", pc.home(), "--json", change}); };
    QVERIFY(set("device.vulkan:2=on").json()["device." + listed_key('c')] == true);
    QVERIFY(set("device.cuda:0=off").json()["device." + listed_key('a')] == false);
    VERIFY_CONTAINS(set("device.vulkan:3=on").err, "is a software driver");
    VERIFY_CONTAINS(set("device.vulkan:4=on").err, "has no vulkan:4");
  }
};

QTEST_GUILESS_MAIN(TestGpusCommand)
#include "test_gpus_command.moc"
