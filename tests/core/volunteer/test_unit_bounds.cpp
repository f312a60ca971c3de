// These tests check what a volunteer expects a project's units to need.
#include "core/volunteer/work/bounds.h"
#include "tests/support/checks.h"

using namespace lullwork;

class TestUnitBounds : public QObject {
  Q_OBJECT

 private slots:
  void the_pcs_own_memory_counts_too() {
    constexpr int64_t gb = 1'000'000'000;
    const ModelShape half_a_billion{
        .vocabulary = 32'000, .context = 1024, .layers = 24, .width = 1280, .heads = 20, .feed_forward = 3456};
    const ResourceNeeds needs = needs_of(Manifest{.model = half_a_billion});
    const DeviceInfo card{.gpu = Gpu{}};
    VERIFY_CONTAINS(lack_of_memory(needs, card, 4 * gb), "of this PC's memory, which can spare 3.2 GB");
    QCOMPARE(lack_of_memory(needs, card, 16 * gb), "");
    VERIFY_CONTAINS(lack_of_memory(needs, {.id = "cpu"}, 16 * gb), "of this PC's memory");
  }
};

QTEST_GUILESS_MAIN(TestUnitBounds)
#include "test_unit_bounds.moc"
