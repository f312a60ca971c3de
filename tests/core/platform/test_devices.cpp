// These tests cover how devices are listed, matched across drivers and chosen.
#include "core/base/text/translation.h"
#include "core/platform/tested_device.h"
#include "core/runner/vulkan_listing.h"
#include "tests/core/platform/sample_devices.h"
#include "tests/support/checks.h"
#include "tests/support/volunteers/vulkan_cards.h"

using namespace lullwork;

namespace {

// Returns the ids of each device's back ends, joined by "+".
std::string ids_of(const std::vector<DeviceInfo>& devices) {
  std::vector<std::string> all;
  for (const DeviceInfo& device : devices) {
    std::vector<std::string> own;
    own.reserve(device.backends.size());
    for (const DeviceBackend& back_end : device.backends) own.push_back(back_end.id);
    all.push_back(joined(own, "+"));
  }
  return joined(all, " ");
}

}  // namespace

class TestDevices : public QObject {
  Q_OBJECT

 private slots:
  void a_lister_that_is_missing_crashes_babbles_or_hangs_gives_no_cards() {
    const ScratchFolder folder;
    const Path lister = folder.path() / "lister";
    QVERIFY(list_vulkan_cards(lister).empty());
    for (const char* const body : {"kill -SEGV $$", "echo '{\"version\": 1, \"devi'", "exec sleep 250", "exec yes"}) {
      write_script(lister, body);
      QVERIFY2(list_vulkan_cards(lister, 0.2).empty(), body);
    }
    // Neither a driver's warning nor a driver that hangs as it unloads spoils a list.
    write_script(lister,
                 "echo WARNING: radv >&2; " + echo_command(encode_vulkan_cards({radeon(0)})) + "; exec sleep 250");
    QVERIFY(list_vulkan_cards(lister) == std::vector{radeon(0)});
  }

  void a_card_is_matched_by_its_uuid_its_pci_address_or_its_luid() {
    QCOMPARE(ids_of(describe_devices({geforce()}, true, {radeon(0), geforce_in_vulkan(1)})),
             "cuda:0+vulkan:1 vulkan:0 cpu");
    Gpu on_bus = geforce();
    on_bus.pci_address = "0000:0a:00.0";
    const std::vector<DeviceInfo> by_bus =
        describe_devices({on_bus}, true, {listed_card(0, "NV", 'f', "0000:0A:00.0")});
    QCOMPARE(ids_of(by_bus), "cuda:0+vulkan:0 cpu");
    QCOMPARE(by_bus[0].key(), listed_key('a'));
    // Without NVML, the card keeps the key under which its setting is stored.
    QCOMPARE(describe_devices({}, true, {geforce_in_vulkan(0)})[0].key(), listed_key('a'));

    VulkanCard layer = listed_card(0, "Microsoft Direct3D12 (Radeon)", 'e', "");
    layer.driver = "Dozen 26.2";
    VulkanCard native = radeon(1);
    layer.luid = native.luid = "a1c7000000000000";
    const std::vector<DeviceInfo> by_luid = describe_devices({}, true, {layer, native});
    QCOMPARE(ids_of(by_luid), "vulkan:1+vulkan:0 cpu");
    QCOMPARE(by_luid[0].name, "Radeon RX 7800 XT");
  }

  void two_drivers_make_one_card_and_two_cards_with_one_uuid_stay_two() {
    VulkanCard unfit = radeon(0);
    unfit.problem = "Its driver lacks 16-bit storage.";
    const std::vector<DeviceInfo> one = describe_devices({}, true, {unfit, radeon(1)});
    QCOMPARE(ids_of(one), "vulkan:1+vulkan:0 cpu");
    QVERIFY((one[0].trainer_devices() == std::vector<TrainerDevice>{{TrainerDevice::Api::vulkan, "1"}}));
    VERIFY_FAILS(choose_device(one, "vulkan:0"), "lacks 16-bit storage. It can train as vulkan:1.");

    VulkanCard twin = radeon(1);
    twin.pci_address = "0000:04:00.0";
    const std::vector<DeviceInfo> two = describe_devices({}, true, {radeon(0), twin});
    QCOMPARE(ids_of(two), "vulkan:0 vulkan:1 cpu");
    QVERIFY(two[0].key() != two[1].key() && two[0].trainer_devices() != two[1].trainer_devices());
  }

  void auto_takes_the_largest_usable_gpu() {
    const std::vector<Gpu> gpus = {
        {0, "Small", "a", "580.1", 4, 75}, {1, "Large", "b", "580.1", 8, 89}, {2, "Old", "c", "580.1", 11, 61}};
    QCOMPARE(choose_device(describe_devices(gpus, true), "auto").trainer_devices().at(0).uuid, "b");
    QCOMPARE(choose_device(describe_devices(gpus, false), "auto").id, "cpu");
    VERIFY_FAILS(choose_device(describe_devices(gpus, false), "cuda:1"), "built without CUDA");
    VERIFY_FAILS(choose_device(describe_devices(gpus, true), "cuda:3"), "has no cuda:3");
    VERIFY_FAILS(choose_device(describe_devices(gpus, true), "vulkan"), "Use auto, cpu, cuda:N or vulkan:N.");
    VERIFY_FAILS(choose_device(describe_devices({{0, "New", "a", "550.54", 8, 89}}, true), "cuda:0"), "needs 580");
  }

  void auto_prefers_cuda_and_leaves_integrated_and_software_devices_to_be_named() {
    const auto chosen = [](const Gpu& gpu, bool cuda, const char* wanted) {
      return choose_device(describe_devices({gpu}, cuda, {geforce_in_vulkan(0)}), wanted);
    };
    QCOMPARE(ids_of({chosen(geforce(), true, "auto")}), "cuda:0+vulkan:0");
    QCOMPARE(ids_of({chosen(geforce(), true, "cuda:0"), chosen(geforce(), true, "vulkan:0")}), "cuda:0 vulkan:0");
    QCOMPARE(chosen(geforce(), true, "auto").advice, "");
    QCOMPARE(chosen(geforce(), false, "auto").id, "vulkan:0");
    Gpu other = geforce();
    other.driver = "550.54";
    VERIFY_CONTAINS(chosen(other, true, "auto").advice, "With NVIDIA's driver 580 or later");
    other.capability = 61;
    const DeviceInfo pascal = chosen(other, false, "auto");
    QVERIFY(pascal.id == "vulkan:0" && pascal.advice.empty());

    const std::vector<DeviceInfo> laptop = describe_devices({}, true, {iris(0), lavapipe(1)});
    QCOMPARE(choose_device(laptop, "auto").id, "cpu");
    QCOMPARE(choose_device(laptop, "vulkan:0").name, "Iris Xe");
    QCOMPARE(choose_device(laptop, "vulkan:1").trainer_devices().at(0).uuid, lavapipe(1).uuid);
  }

  void an_owners_command_falls_back_from_cuda_to_vulkan_and_then_to_the_cpu() {
    const ScratchFolder folder;
    const TrainerOptions scripted{.threads = 3, .program = folder.path() / "trainer"};
    const std::vector<DeviceInfo> devices = describe_devices({geforce()}, true, {geforce_in_vulkan(0), lavapipe(1)});
    std::string log;
    const auto choose = [&](const char* wanted) {
      return choose_tested_device(devices, wanted, scripted, [&](const std::string& line) { log += line + "\n"; });
    };
    write_script(scripted.program,
                 "case $* in *cuda:*) kill -ABRT $$;; esac; " + ready_trainer_script("fp16", "", "No tiles."));
    const TestedDevice vulkan = choose("auto");
    QVERIFY(vulkan.id == "vulkan:0" && vulkan.options.threads == 3 && !vulkan.options.plain && !vulkan.options.check);
    VERIFY_CONTAINS(log, "It trains through Vulkan instead of CUDA.\nNo tiles.");
    VERIFY_FAILS(choose("cuda:0"), "The RTX 4070 failed its self-test (The trainer ended unexpectedly");

    write_script(scripted.program, ready_trainer_script("fp32", "product: off by 3"));
    QVERIFY(choose("auto").options.device.is_cpu());
    VERIFY_CONTAINS(log, "failed its self-test (product: off by 3). The CPU");
    // No self-test is requested here, and the fault still stops the first job.
    VERIFY_FAILS(Trainer(choose("vulkan:1").options).run({}), "computes wrongly");
  }

  void each_reason_for_no_gpu_has_its_sentence() {
    const std::vector<DeviceInfo> software_alone = describe_devices({}, true, {lavapipe(0)});
    VERIFY_CONTAINS(why_no_gpu(software_alone, {}), "No graphics card was found");
    VERIFY_CONTAINS(why_no_gpu(software_alone, {"Intel"}), "has Intel graphics, but no working Vulkan driver");
    VERIFY_CONTAINS(why_no_gpu(software_alone, {"Intel", "AMD"}), "has AMD graphics");
    VERIFY_CONTAINS(why_no_gpu(software_alone, {"NVIDIA", "Intel"}), "Install NVIDIA's driver, version 580");
    const std::vector<DeviceInfo> laptop = describe_devices({}, true, {iris(0)});
    VERIFY_CONTAINS(why_no_gpu(laptop, {"Intel"}),
                    "Iris Xe is an integrated GPU, which trains only if you switch it on");
    VERIFY_CONTAINS(why_no_gpu(laptop, {"NVIDIA", "Intel"}), "Install NVIDIA's driver");
    QCOMPARE(why_no_gpu(describe_devices({}, false, {radeon(0)}), {"AMD"}), "");

    const auto why = [](const std::vector<Gpu>& gpus, bool cuda) {
      return why_no_gpu(describe_devices(gpus, cuda), {"NVIDIA"});
    };
    const Gpu old_card{0, "GTX 1060", "a", "580.1", 6, 61};
    const Gpu old_driver{1, "RTX 3060", "b", "550.54", 4, 86};
    const Gpu good{1, "RTX 4070", "c", "580.1", 8, 89};
    VERIFY_CONTAINS(why({old_card}, true), "GTX 1060 cannot train. It is too old");
    VERIFY_CONTAINS(why({old_card, old_driver}, true), "RTX 3060 cannot train. Its driver is version 550.54");
    VERIFY_CONTAINS(why({good, old_card}, false), "built without CUDA");
    QCOMPARE(why({old_card, good}, true), "");
  }

  void the_sentences_can_be_translated() {
    set_translator([](const char* context, const char* english) { return formatted("<{}>{}", context, english); });
    const std::string sentence = why_no_gpu(describe_devices({{0, "Card", "a", "550", 8, 89}}, true), {});
    set_translator(nullptr);
    VERIFY_CONTAINS(sentence, "<platform>Card cannot train. <platform>Its driver is version 550");
  }
};

QTEST_GUILESS_MAIN(TestDevices)
#include "test_devices.moc"
