// Tests which results screening doubts, on made-up fingerprints.
#include "core/coordinator/trust/screening.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

// The sketches of any two units have a cosine similarity of 0.5.
CheckedResult result_of(int64_t unit, float norm = 1, int64_t round = 1) {
  std::vector<float> sketch(8);
  sketch.at(0) = sketch.at(unit) = 1;
  return {.unit = unit,
          .task = unit,
          .volunteer = PublicKey(std::to_string(unit)),
          .round = round,
          .job_hash = Hash(std::to_string(unit)),
          .expected_norm = 1,
          .fingerprint = {.norms = {norm}, .peaks = {norm}, .sketch = sketch}};
}

// The first result is the one that arrives.
std::vector<CheckedResult> screened(const std::vector<CheckedResult>& latest, bool by_direction = true) {
  return screen_round(latest, latest.front(), 0.95, by_direction);
}

}  // namespace

class TestScreening : public QObject {
  Q_OBJECT

 private slots:
  void usual_results_raise_no_doubt() { QVERIFY(screened({result_of(3, 2), result_of(2), result_of(1)}).empty()); }

  void an_earlier_outlier_is_doubted_once_its_round_has_a_median() {
    QVERIFY(screened({result_of(2), result_of(1, 8)}).empty());
    const CheckedResult doubted = screened({result_of(3), result_of(2), result_of(1, 8)}).at(0);
    QVERIFY(doubted.unit == 1 && doubted.doubt.scale == 0.125 && doubted.doubt.by_norms);
  }

  void earlier_rounds_give_wider_limits() {
    QVERIFY(screened({result_of(2, 5, 2), result_of(1)}).empty());
    VERIFY_CONTAINS(screened({result_of(2, 7, 2), result_of(1)}).at(0).doubt.reason, "norm is 7 times");
  }

  void more_peers_can_lift_a_doubt() {
    CheckedResult doubted = result_of(1);
    doubted.doubt = {"It is too large.", 0.1, true};
    QVERIFY(!screened({result_of(3), result_of(2), doubted}).at(0).doubt.is_raised());
  }

  void zeros_and_copies_need_no_median() {
    VERIFY_CONTAINS(screened({result_of(1, 0)}).at(0).doubt.reason, "all zeros");
    CheckedResult copy = result_of(2);
    copy.fingerprint = result_of(1).fingerprint;
    VERIFY_CONTAINS(screened({copy, result_of(1)}).at(0).doubt.reason, "a copy of unit 1");
  }

  void a_wrong_direction_counts_only_where_deltas_agree() {
    CheckedResult flipped = result_of(5);
    for (float& value : flipped.fingerprint.sketch) value = -value;
    const std::vector<CheckedResult> latest = {flipped, result_of(4), result_of(3), result_of(2), result_of(1)};
    VERIFY_CONTAINS(screened(latest).at(0).doubt.reason, "Its cosine");
    QVERIFY(screened(latest, /*by_direction=*/false).empty());
  }

  // Deltas have less in common as training goes on. Five honest ones here have cosines of about 0.3, 0.15 and 0.05.
  void two_flipped_deltas_cannot_switch_the_check_of_directions_off() {
    for (const auto& [common_part, doubts] : {std::pair(0.45F, 2U), {0.29F, 2U}, {0.16F, 0U}}) {
      std::vector<CheckedResult> latest;
      for (int64_t unit = 7; unit >= 1; --unit) {
        CheckedResult& result = latest.emplace_back(result_of(unit));
        result.fingerprint.sketch.at(0) = unit > 5 ? -common_part : common_part;
      }
      const std::vector<CheckedResult> doubted = screened(latest);
      QCOMPARE(doubted.size(), doubts);
      for (const CheckedResult& result : doubted) QVERIFY(result.unit > 5);
    }
  }
};

QTEST_GUILESS_MAIN(TestScreening)
#include "test_screening.moc"
