// Tests that the decoder runs a family that it has never seen, from that family's features and names alone.
#include <algorithm>
#include <cmath>

#include "core/engine/reference/reference_device.h"
#include "core/tensors/files/safetensors.h"
#include "tests/core/architecture/toy_family.h"
#include "tests/core/engine/sample_models.h"
#include "tests/support/checks.h"

using namespace lullwork;

class TestDecoderFeatures : public QObject {
  Q_OBJECT

 private slots:
  void initTestCase() { register_model_family(toy_family); }

  void every_tensor_of_a_new_family_gets_a_gradient() {
    const JobOutput output = SampleModel(toy_shape).inspect(open_reference_cpu({}, 1));
    const TensorSet gradients = decode_safetensors(output.blobs.at("gradients"));
    QVERIFY(layout_of(gradients) == model_layout(toy_shape));
    for (const auto& [name, tensor] : gradients) {
      QVERIFY2(std::ranges::all_of(tensor.values, [](float value) { return std::isfinite(value); }), name.c_str());
      QVERIFY2(std::ranges::any_of(tensor.values, [](float value) { return value != 0; }), name.c_str());
    }
  }

  void activation_checkpointing_gives_a_new_family_the_same_gradients() {
    const SampleModel sample(toy_shape);
    const Device plain = open_reference_cpu({}, 1);
    Device checkpointing = plain;
    checkpointing.always_recompute = true;
    QCOMPARE_LT(difference_in("gradients", sample.inspect(checkpointing), sample.inspect(plain)), 1e-4);
  }
};

QTEST_GUILESS_MAIN(TestDecoderFeatures)
#include "test_decoder_features.moc"
