// Tests RoPE's frequencies with and without Llama 3's scaling.
#include <cmath>
#include <numbers>

#include "core/architecture/rope.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

constexpr ModelShape unscaled{.width = 2048, .heads = 32, .rope_base = 5e5};
constexpr int64_t pairs = 32;
// Llama 3.2 has this scaling.
constexpr RopeScaling scaling{32, 1, 4, 8192};

// Computes the divisor from the wavelength, as llama.cpp's own converter does.
double divisor_by_wavelength(double frequency) {
  const double wavelength = 2 * std::numbers::pi / frequency;
  if (wavelength < 8192 / scaling.high_frequency_factor) return 1;
  if (wavelength > 8192 / scaling.low_frequency_factor) return scaling.factor;
  const double smooth = ((8192 / wavelength) - scaling.low_frequency_factor) /
                        (scaling.high_frequency_factor - scaling.low_frequency_factor);
  return 1 / (((1 - smooth) / scaling.factor) + smooth);
}

}  // namespace

class TestRope : public QObject {
  Q_OBJECT

 private slots:
  void unscaled_frequencies_fall_geometrically_from_one() {
    QCOMPARE(rope_frequency(unscaled, 0), 1.0);
    QCOMPARE(rope_frequency(unscaled, pairs / 2), 1 / std::sqrt(5e5));
    QCOMPARE(rope_frequency_divisor(unscaled, pairs - 1), 1.0);
  }

  void the_engine_and_gguf_get_the_same_scaling() {
    ModelShape scaled = unscaled;
    scaled.rope_scaling = scaling;
    int between = 0;
    for (int64_t pair = 0; pair < pairs; ++pair) {
      const double frequency = rope_frequency(unscaled, pair);
      const double divisor = rope_frequency_divisor(scaled, pair);
      QCOMPARE(divisor, divisor_by_wavelength(frequency));
      QCOMPARE(rope_frequency(scaled, pair), frequency / divisor);
      if (divisor > 1 && divisor < scaling.factor) ++between;
    }
    QCOMPARE_GT(between, 0);
  }
};

QTEST_GUILESS_MAIN(TestRope)
#include "test_rope.moc"
