// Tests the size of the coded deltas of the presets, which belong to a room above the codec.
#include "core/architecture/model_layout.h"
#include "core/models/recipes/presets.h"
#include "core/tensors/codecs/delta_codec.h"
#include "tests/support/checks.h"

using namespace lullwork;

class TestPresetDeltas : public QObject {
  Q_OBJECT

 private slots:
  void every_preset_from_tiny_up_costs_under_2_2_bits_a_weight() {
    for (const char* name : {"tiny", "small", "base", "medium"}) {
      const Layout layout = model_layout(find_preset(name).shape);
      QCOMPARE_LT(80 * coded_size(layout), 22 * element_count(layout));
    }
  }
};

QTEST_GUILESS_MAIN(TestPresetDeltas)
#include "test_preset_deltas.moc"
