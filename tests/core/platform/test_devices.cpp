// Finding and choosing devices.
#include "core/base/this_process.h"
#include "core/platform/devices.h"
#include "tests/support/checks.h"
#include "tests/support/programs.h"

using namespace lullwork;

class TestDevices : public QObject {
  Q_OBJECT

 private slots:
  void gpus_lists_what_the_driver_reports() {
    const Json gpus =
        Running(sibling_program("lullwork"), {"gpus", "--json"}, {{"LD_LIBRARY_PATH", sibling_program("fake_driver")}})
            .finish()
            .json();
    QCOMPARE(gpus.size(), 2U);
    QVERIFY(gpus[0]["name"] == "GeForce RTX 4070" && gpus[0]["uuid"] == "GPU-aaaa" &&
            gpus[0]["memory_bytes"] == 12LL << 30);
    QVERIFY(gpus[1]["device"] == "cuda:1" && gpus[1]["memory_bytes"].is_null() && gpus[1]["usable"] == false);
    VERIFY_CONTAINS(gpus[1]["problem"].get<std::string>(), "GTX 16");
  }

  void auto_takes_the_largest_usable_gpu() {
    const std::vector<Gpu> gpus = {
        {0, "Small", "a", "580.1", 4, 75}, {1, "Large", "b", "580.1", 8, 89}, {2, "Old", "c", "580.1", 11, 61}};
    QCOMPARE(choose_device(describe_devices(gpus, true), "auto").gpu_uuid(), "b");
    QCOMPARE(choose_device(describe_devices(gpus, false), "auto").id, "cpu");
    VERIFY_FAILS(choose_device(describe_devices(gpus, false), "cuda:1"), "built for the CPU alone");
    VERIFY_FAILS(choose_device(describe_devices(gpus, true), "cuda:3"), "has no cuda:3");
    VERIFY_FAILS(choose_device(describe_devices({{0, "New", "a", "550.54", 8, 89}}, true), "cuda:0"), "needs 580");
  }
};

QTEST_GUILESS_MAIN(TestDevices)
#include "test_devices.moc"
