// Tests how earlier rounds are kept, rolled back to and retired.
#include "core/methods/chain/state.h"
#include "core/methods/common/round_history.h"
#include "tests/core/methods/method_run.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

RestorePoint point(int64_t round, int64_t weights, std::optional<double> loss = std::nullopt) {
  return {.round = round, .blobs = {{"weights", hash_of(weights)}}, .loss = loss};
}

// The head is round 3, and has the same weights as round 2.
struct FourRounds {
  Progress progress_at(int64_t round) {
    history.report({.round = round});
    return decision.progress.value_or(Progress());
  }

  RestorePoint head = point(3, 12);
  std::vector<RestorePoint> kept = {point(0, 10), point(1, 11), point(2, 12)};
  std::vector<RestorePoint> undone;
  Decision decision;
  RoundHistory<RestorePoint> history{kept, undone, decision, [this](const Hash& hash) { return head.needs(hash); }};
};

}  // namespace

class TestRoundHistory : public QObject {
  Q_OBJECT

 private slots:
  void the_best_round_is_measured_and_the_later_one_wins_a_tie() {
    const std::vector<RestorePoint> unmeasured = {point(0, 10)};
    QVERIFY(best_measured(unmeasured) == nullptr);
    const std::vector<RestorePoint> points = {point(0, 10, 2), point(1, 11, 2), point(2, 12, 3), point(3, 13)};
    QCOMPARE(best_measured(points)->round, 1);
  }

  void a_rollback_sets_later_rounds_aside_and_can_return_to_them() {
    FourRounds rounds;
    QVERIFY(!rounds.history.roll_back(rounds.head, 9));
    rounds.head = rounds.history.roll_back(rounds.head, 1).value_or(RestorePoint());
    QCOMPARE(rounds.progress_at(1).kept_rounds, std::vector<int64_t>({0}));
    QCOMPARE(rounds.progress_at(1).undone_rounds, std::vector<int64_t>({2, 3}));
    QCOMPARE(rounds.history.roll_back(rounds.head, 3).value_or(RestorePoint()).round, 3);
    QCOMPARE(rounds.progress_at(3).kept_rounds, std::vector<int64_t>({0, 1, 2}));
    QVERIFY(rounds.undone.empty() && rounds.decision.retired.empty());
  }

  void only_blobs_that_nothing_else_needs_are_retired() {
    FourRounds rounds;
    rounds.history.drop_kept_if([](const RestorePoint& kept) { return kept.round == 2; });
    rounds.history.retire_unless_needed(hash_of(10));
    QVERIFY(rounds.decision.retired.empty());
    rounds.history.drop_rounds_that_need(hash_of(11));
    QVERIFY(rounds.decision.retired == std::vector{hash_of(11)});
    QCOMPARE(rounds.progress_at(3).kept_rounds, std::vector<int64_t>({0}));
  }
};

QTEST_GUILESS_MAIN(TestRoundHistory)
#include "test_round_history.moc"
