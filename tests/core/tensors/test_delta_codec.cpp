// Tests the 2-bit codec and the update chain with seeded properties and golden bytes.
#include <rapidcheck.h>

#include <cmath>
#include <mutex>
#include <set>

#include "core/base/binary.h"
#include "core/base/random.h"
#include "core/tensors/codecs/delta_codec.h"
#include "core/tensors/files/safetensors.h"
#include "core/tensors/updates/aggregate.h"
#include "core/tensors/updates/update_chain.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

int64_t any_below(int64_t end) { return *rc::gen::resize(100, rc::gen::inRange<int64_t>(0, end)); }

Tensor normal_tensor(const Shape& shape, double scale, uint64_t seed) {
  Random random(seed);
  Tensor tensor{shape, std::vector<float>(element_count(shape))};
  for (float& value : tensor.values) value = static_cast<float>(scale * random.normal());
  return tensor;
}

// The tensors have odd shapes, scales from subnormal to huge, and sometimes an outlier.
TensorSet any_tensors() {
  TensorSet tensors;
  for (int64_t left = 1 + any_below(3); left > 0; --left) {
    Tensor tensor =
        normal_tensor({1 + any_below(40), 1 + any_below(40)}, std::pow(10.0, any_below(60) - 42), any_below(1 << 30));
    if (any_below(3) == 0) tensor.values[any_below(std::ssize(tensor.values))] *= 1000;
    tensors["tensor" + std::to_string(left)] = tensor;
  }
  return tensors;
}

TensorSet round_trip(const TensorSet& tensors) {
  const std::string bytes = encode_delta(tensors);
  return CodedDelta(bytes).decoded();
}

double squared_distance(const std::vector<float>& one, const std::vector<float>& other) {
  double sum = 0;
  for (size_t i = 0; i < one.size(); ++i) sum += std::pow(double{one[i]} - other[i], 2);
  return sum;
}

double energy(const std::vector<float>& values) { return squared_distance(values, std::vector<float>(values.size())); }

// The update has one tensor "w" of 5 values, with the levels -1, -2^-8, 0 and 2^-24, and the codes 0, 1, 2, 3, 3.
std::string golden_update() {
  return from_hex(
      "4c57444c"
      "01000000"
      "02000000"
      "00020000"
      "01000000"
      "0100"
      "77"
      "01"
      "05000000"
      "80bf"
      "80bb"
      "0000"
      "8033"
      "e403");
}

}  // namespace

class TestDeltaCodec : public QObject {
  Q_OBJECT

 private slots:
  void the_size_follows_from_the_layout() {
    QVERIFY(rc::check([] {
      const TensorSet tensors = any_tensors();
      const std::string bytes = encode_delta(tensors);
      RC_ASSERT(std::ssize(bytes) == coded_size(layout_of(tensors)));
      RC_ASSERT(CodedDelta(bytes).layout() == layout_of(tensors));
    }));
  }

  void each_weight_takes_the_nearest_of_four_normal_levels() {
    QVERIFY(rc::check([] {
      const TensorSet tensors = any_tensors();
      for (const auto& [name, decoded] : round_trip(tensors)) {
        const auto block = std::span(decoded.values).first(std::min<size_t>(512, decoded.values.size()));
        const std::set<float> levels(block.begin(), block.end());
        RC_ASSERT(levels.size() <= 4U);
        for (size_t i = 0; i < block.size(); ++i) {
          RC_ASSERT(std::fpclassify(block[i]) != FP_SUBNORMAL);
          const double original = tensors.at(name).values[i];
          for (const float level : levels)
            RC_ASSERT(std::abs(original - block[i]) <= 1.001 * std::abs(original - level));
        }
      }
    }));
  }

  void coding_is_never_worse_than_sending_nothing() {
    QVERIFY(rc::check([] {
      const TensorSet tensors = any_tensors();
      for (const auto& [name, decoded] : round_trip(tensors)) {
        RC_ASSERT(squared_distance(decoded.values, tensors.at(name).values) <= energy(tensors.at(name).values));
      }
    }));
  }

  void damaged_bytes_are_refused_or_decode_to_finite_values() {
    QVERIFY(rc::check([] {
      std::string bytes = encode_delta(any_tensors());
      const std::string cut = bytes.substr(0, any_below(std::ssize(bytes)));
      RC_ASSERT_THROWS_AS(CodedDelta{cut}, Error);
      bytes[any_below(std::min<int64_t>(64, std::ssize(bytes)))] = static_cast<char>(any_below(256));
      try {
        for (const auto& [name, tensor] : CodedDelta(bytes).decoded()) RC_ASSERT(std::isfinite(energy(tensor.values)));
      } catch (const Error&) {
        RC_SUCCEED("Refused");
      }
    }));
  }

  void normal_values_lose_no_more_than_the_best_fixed_codebook() {
    const Tensor tensor = normal_tensor({100, 512}, 0.01, 1);
    // The four Lloyd-Max levels for a normal distribution leave 11.75% of its energy.
    QCOMPARE_LT(squared_distance(round_trip({{"w", tensor}}).at("w").values, tensor.values) / energy(tensor.values),
                0.1175);
  }

  void an_update_is_one_fp32_addition_a_weight() {
    const std::string before = encode_safetensors({{"w", {{5}, {0.5F, 1, -0.0F, 1, 0x1.000002p0F}}}});
    // The last two sums are ties, which round to even.
    const std::string after = encode_safetensors({{"w", {{5}, {-0.5F, 0x1.fep-1F, 0.0F, 1, 0x1.000004p0F}}}});
    QCOMPARE(to_hex(apply_update(before, golden_update())), to_hex(after));
  }

  void what_coding_drops_joins_the_next_update() {
    const TensorSet delta = {{"w", normal_tensor({2000}, 1, 3)}};
    OuterState state{zeros(layout_of(delta)), zeros(layout_of(delta))};
    TensorSet published = zeros(layout_of(delta));
    double velocity = 0;
    double exact = 0;
    for (int round = 0; round < 50; ++round) {
      const std::string update = take_outer_step(state, delta, 0.8F, 0.6F);
      CodedDelta(update).add_to(published);
      velocity = (0.6 * velocity) + 1;
      exact -= 0.8 * (1 + (0.6 * velocity));
    }
    std::vector<float> expected = delta.at("w").values;
    for (float& value : expected) value *= static_cast<float>(exact);
    // Without the residual, 11% would be missing.
    QCOMPARE_LT(squared_distance(published.at("w").values, expected) / energy(expected), 0.005);
  }

  void aggregating_tensor_by_tensor_gives_the_bytes_of_one_whole_step() {
    const auto set = [](uint64_t seed) {
      return TensorSet{{"a", normal_tensor({3, 700}, 1, seed)}, {"c", normal_tensor({5}, 1, seed + 1)}};
    };
    TensorSet weights = set(0);
    weights["b"] = normal_tensor({9}, 1, 2);
    const std::string snapshot = encode_safetensors(weights);
    // No delta has "b", so all that belongs to it stays as it is.
    const auto with_b = [](TensorSet others, const Tensor& b) {
      others["b"] = b;
      return encode_safetensors(others);
    };
    const std::string momentum = with_b(set(4), weights["b"]);
    const std::string first = encode_delta(set(6));
    const std::string second = encode_delta(set(8));
    TensorSet mean = zeros(layout_of(set(0)));
    CodedDelta(first).add_to(mean, 0.25F);
    CodedDelta(second).add_to(mean, 0.75F);
    OuterState state{set(4), zeros(layout_of(mean))};
    const std::string update = take_outer_step(state, mean, 0.8F, 0.6F);

    std::mutex writing;
    std::map<std::string, std::string> blobs;
    const auto write = [&](const std::string& name, int64_t offset, std::string_view bytes) {
      const std::scoped_lock lock(writing);
      blobs[name].resize(std::max(blobs[name].size(), offset + bytes.size()));
      blobs[name].replace(offset, bytes.size(), bytes);
    };
    const AggregateInputs inputs{snapshot, momentum, "", {{CodedDelta(first), 0.25F}, {CodedDelta(second), 0.75F}},
                                 0.8F,     0.6F};
    QVERIFY(aggregate(inputs, 3, write, [](int64_t) {}) == update);
    QVERIFY(blobs.at("weights") == apply_update(snapshot, update));
    QVERIFY(blobs.at("momentum") == with_b(state.momentum, weights["b"]));
    QVERIFY(blobs.at("residual") == with_b(state.residual, {{9}, std::vector<float>(9)}));
  }

  void bad_deltas_are_refused_by_name() {
    VERIFY_FAILS(encode_delta({{"w", {{2}, {1, NAN}}}}), "w is not finite");
    const auto with_bytes = [](size_t offset, const char* hex) {
      const std::string bytes = golden_update().replace(offset, 2, from_hex(hex));
      const CodedDelta checked(bytes);
    };
    VERIFY_FAILS(with_bytes(4, "0200"), "delta has format version 2");
    VERIFY_FAILS(with_bytes(28, "807f"), "not finite");
    VERIFY_FAILS(with_bytes(28, "0100"), "below 2^-100");
    VERIFY_FAILS(with_bytes(26, "ffff"), "cut short");
    VERIFY_FAILS(apply_update(encode_safetensors({{"w", {{2}, {1, 2}}}}), golden_update()), "does not fit");
  }
};

QTEST_GUILESS_MAIN(TestDeltaCodec)
#include "test_delta_codec.moc"
