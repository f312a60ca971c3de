// Tests the arithmetic of merges on examples that can be checked by hand.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/tensors/updates/merge.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

using Values = std::vector<float>;

Values merged(const MergeRule& rule, const std::vector<MergeParameters>& parameters, const Values& base,
              const std::vector<Values>& parents, std::string_view name = "w") {
  const auto tensor = [](const Values& values) { return Tensor{{std::ssize(values)}, values}; };
  return merge_tensors(rule, parameters, name, tensor(base), [&](size_t i) { return tensor(parents[i]); }).values;
}

double fraction_where(const Values& values, const std::function<bool(size_t i)>& holds) {
  double count = 0;
  for (size_t i = 0; i < values.size(); ++i) count += holds(i) ? 1 : 0;
  return count / static_cast<double>(values.size());
}

}  // namespace

class TestMerge : public QObject {
  Q_OBJECT

 private slots:
  void an_average_is_divided_by_its_weights() {
    QCOMPARE(merged({.normalise = true}, {{3}, {1}}, {0, 0}, {{4, 8}, {0, -8}}), Values({3, 4}));
  }

  void task_arithmetic_adds_and_subtracts_changes() {
    QCOMPARE(merged({.method = MergeMethod::task_arithmetic, .scale = 0.5}, {{2}, {-1}}, {1, 1}, {{3, 1}, {1, 5}}),
             Values({3, -1}));
  }

  void ties_trims_then_elects_a_sign_and_averages_those_that_agree() {
    const std::vector<Values> parents = {{4, 1, -6, 0}, {2, -5, 0, 1}, {-3, 0, 1, 2}};
    // Trimming leaves {4, 0, -6, 0}, {2, -5, 0, 0} and {-3, 0, 0, 2}.
    QCOMPARE(merged({MergeMethod::ties, true}, {{1, 0.5}, {1, 0.5}, {1, 0.5}}, {0, 0, 0, 0}, parents),
             Values({3, -5, -6, 2}));
  }

  void trimming_keeps_its_share_even_of_equal_values() {
    const MergeRule rule{MergeMethod::task_arithmetic};
    QCOMPARE(merged(rule, {{1, 0.5}}, {0, 0, 0, 0}, {{1, -1, 2, 1}}), Values({1, 0, 2, 0}));
    QCOMPARE(merged(rule, {{1, 0.001}}, {0, 0}, {{1, -3}}), Values({0, -3}));
  }

  void dare_keeps_the_mean_and_drops_apart_for_each_parent_tensor_and_seed() {
    const Values base(100'000, 0);
    const Values ones(base.size(), 1);
    const auto run = [&](int64_t seed, const char* name, const std::vector<Values>& parents) {
      return merged({.method = MergeMethod::dare, .seed = seed}, {{1, 0.25}, {1, 0.25}}, base, parents, name);
    };
    const Values first = run(0, "a", {ones, base});
    QVERIFY(first == run(0, "a", {ones, base}));
    QCOMPARE(fraction_where(first, [&](size_t i) { return first[i] == 0 || first[i] == 4; }), 1.0);
    QCOMPARE_LT(std::abs(std::reduce(first.begin(), first.end(), 0.0) / 1e5 - 1), 0.02);
    for (const Values& other : {run(1, "a", {ones, base}), run(0, "b", {ones, base}), run(0, "a", {base, ones})})
      QCOMPARE_LT(std::abs(fraction_where(first, [&](size_t i) { return first[i] * other[i] != 0; }) - 0.0625), 0.004);
  }

  void a_parent_that_is_not_finite_or_misshapen_is_named() {
    VERIFY_FAILS(merged({MergeMethod::ties}, {{}, {}}, {0}, {{1}, {NAN}}), "w of model 2");
    VERIFY_FAILS(merged({}, {{}}, {0}, {{1, 2}}), "another shape");
  }
};

QTEST_GUILESS_MAIN(TestMerge)
#include "test_merge.moc"
