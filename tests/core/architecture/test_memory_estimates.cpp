// Tests the estimates of the memory and the disk space that training needs.
#include "core/architecture/memory_estimates.h"
#include "core/architecture/memory_plan.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

constexpr ModelShape small{.vocabulary = 131, .context = 37, .layers = 4, .width = 48, .heads = 6, .feed_forward = 70};

}  // namespace

class TestMemoryEstimates : public QObject {
  Q_OBJECT

 private slots:
  void the_plan_counts_the_room_for_dequantising_a_4_bit_matrix() {
    ModelShape shape = small;
    shape.adapter = {.rank = 3, .alpha = 5, .quantised_base = true};
    const int64_t with_4_bits = pass_bytes(shape, {}, 2);
    shape.adapter.quantised_base = false;
    QCOMPARE(with_4_bits - pass_bytes(shape, {}, 2), 2 * shape.width * shape.feed_forward);
  }

  void a_stage_needs_less_than_the_whole_model() {
    const ModelPartition stage = stage_partition(1, 2);
    QCOMPARE_LT(gpu_memory_bytes(small, stage), gpu_memory_bytes(small, {}));
    QCOMPARE_LT(training_disk_bytes(small, stage), training_disk_bytes(small, {}));
    QVERIFY(largest_by_memory(small, {stage, stage_partition(1, 3)}) == stage_partition(1, 3));
  }
};

QTEST_GUILESS_MAIN(TestMemoryEstimates)
#include "test_memory_estimates.moc"
