// Tests how much GPU memory the presets are planned and estimated to need.
#include "core/architecture/memory_plan.h"
#include "core/models/recipes/costs.h"
#include "core/models/recipes/presets.h"
#include "tests/support/checks.h"

using namespace lullwork;

class TestPresetMemory : public QObject {
  Q_OBJECT

 private slots:
  void passes_are_planned_from_free_memory() {
    const ModelShape& medium = find_preset("medium").shape;
    const int64_t one_row = pass_bytes(medium, {}, 2);
    QCOMPARE(plan_passes(medium, 16, 2, 100 * one_row), (MemoryPlan{16, false}));
    QCOMPARE(plan_passes(medium, 16, 2, 3 * one_row), (MemoryPlan{3, false}));
    QCOMPARE(plan_passes(medium, 16, 2, one_row - 1), (MemoryPlan{4, true}));
    QCOMPARE(plan_passes(medium, 16, 2, 0), (MemoryPlan{1, true}));
  }

  void medium_is_offered_to_an_8_gb_card_whose_desktop_takes_2() {
    const int64_t needed = estimate_costs({.model = find_preset("medium").shape}, {}).gpu_memory_bytes;
    QCOMPARE_LT(needed, (int64_t{8} << 30) - 2'000'000'000);
  }
};

QTEST_GUILESS_MAIN(TestPresetMemory)
#include "test_preset_memory.moc"
