// Tests packed gradients, the noise of evolution strategies, and the aggregation of deltas that hold different tensors.
#include <numeric>

#include "core/base/random.h"
#include "core/tensors/codecs/packed.h"
#include "core/tensors/files/safetensors.h"
#include "core/tensors/updates/aggregate.h"
#include "core/tensors/updates/evolution_strategies.h"
#include "core/tensors/updates/update_chain.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

Tensor filled(int64_t count, float value) { return {{count}, std::vector<float>(count, value)}; }

std::string packed(const TensorSet& tensors, int64_t bits) {
  return pack(layout_of(tensors), [&](const std::string& name) { return tensors.at(name); }, bits);
}

Tensor noise(const char* name, uint64_t seed, int64_t pair, float size = 1) {
  Tensor tensor = filled(10'000, 0);
  add_noise(tensor, name, seed, pair, size);
  return tensor;
}

double cosine_of(const Tensor& one, const Tensor& other) { return cosine({{"", one}}, {{"", other}}); }

Tensor updated_by(const std::vector<float>& scores) {
  const std::string after =
      apply_update(encode_safetensors({{"w", filled(10'000, 0)}}), encode_es_update({7, 1, scores}));
  return decode_safetensors(after).at("w");
}

}  // namespace

class TestStepwiseFormats : public QObject {
  Q_OBJECT

 private slots:
  void packing_is_exact_in_32_bits_and_an_outlier_spoils_only_its_block_in_8() {
    Random random(1);
    TensorSet tensors = zeros({{"a", {3, 67}}, {"zeros", {5}}});
    for (float& value : tensors.at("a").values) value = static_cast<float>((2 * random.uniform()) - 1);
    tensors.at("a").values[0] = 1e6;
    const std::string exact = packed(tensors, 32);
    const std::string small = packed(tensors, 8);
    QCOMPARE(std::ssize(exact), packed_size(layout_of(tensors), 32));
    QCOMPARE(std::ssize(small), packed_size(layout_of(tensors), 8));
    QVERIFY(PackedTensors(exact).tensor("a") == tensors.at("a") &&
            PackedTensors(small).tensor("zeros") == tensors.at("zeros"));
    const Tensor back = PackedTensors(small).tensor("a");
    for (size_t i = 64; i < back.values.size(); ++i)
      QCOMPARE_LE(std::abs(back.values[i] - tensors.at("a").values[i]), 0.5 / 127);
  }

  void packed_tensors_that_are_cut_short_or_not_finite_are_refused() {
    const std::string bytes = packed({{"a", filled(70, 1)}}, 8);
    for (size_t size = 0; size < bytes.size(); ++size)
      QVERIFY(error_of([&] { PackedTensors(std::string_view(bytes).substr(0, size)); }) != "(no error)");
    VERIFY_FAILS(packed({{"a", filled(3, NAN)}}, 8), "diverged");
    std::string poisoned = packed({{"a", filled(1, 1)}}, 32);
    poisoned.replace(poisoned.size() - 4, 4, "\xFF\xFF\xFF\x7F");
    VERIFY_FAILS(PackedTensors{poisoned}, "not finite");
  }

  void noise_is_mirrored_balanced_and_another_for_each_seed_pair_and_name() {
    const Tensor first = noise("w", 7, 0);
    QCOMPARE(cosine_of(first, noise("w", 7, 0, -1)), -1.0);
    QCOMPARE_LT(std::abs(std::reduce(first.values.begin(), first.values.end())), 400);
    for (const Tensor& other : {noise("v", 7, 0), noise("w", 8, 0), noise("w", 7, 1)})
      QCOMPARE_LT(std::abs(cosine_of(first, other)), 0.04);
  }

  void an_es_update_follows_the_better_side_and_only_the_ranks_of_the_scores() {
    QVERIFY(updated_by({1, 2}) == noise("w", 7, 0));
    QVERIFY(updated_by({5, 5, 9, -3}) == noise("w", 7, 1, -0.5));
    QVERIFY(updated_by({1, 4, 3, 2}) == updated_by({-100, 1e9, 3, 2.5}));
    VERIFY_FAILS(updated_by({1, NAN}), "not finite");
    VERIFY_FAILS(updated_by({}), "out of range");
  }

  void each_weight_is_averaged_over_those_who_trained_it_and_the_rest_stay() {
    const std::string one = encode_delta({{"a", filled(8, 1)}, {"b", filled(8, 1)}});
    const std::string other = encode_delta({{"b", filled(8, 5)}});
    const TensorSet before = {{"a", filled(8, 0)}, {"b", filled(8, 0)}, {"c", filled(8, 0.3F)}};
    const std::string weights = encode_safetensors(before);
    std::map<std::string, std::string> made;
    const auto write = [&](const std::string& blob, int64_t offset, std::string_view bytes) {
      made[blob].resize(weights.size());
      made[blob].replace(offset, bytes.size(), bytes);
    };
    const std::string update = aggregate(
        {weights, weights, "", {{CodedDelta(one), 300}, {CodedDelta(other), 100}}, 1, 0.5}, 1, write, [](int64_t) {});
    QVERIFY(decode_safetensors(made["weights"]) ==
            (TensorSet{{"a", filled(8, -1.5)}, {"b", filled(8, -3)}, {"c", before.at("c")}}));
    QVERIFY(decode_safetensors(made["momentum"]).at("c") == before.at("c"));
    QVERIFY(apply_update(weights, update) == made["weights"]);
  }
};

QTEST_GUILESS_MAIN(TestStepwiseFormats)
#include "test_stepwise_formats.moc"
