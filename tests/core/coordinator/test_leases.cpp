// Leases and credit on a real ledger, with the time given by the test.
#include <nlohmann/json.hpp>

#include "core/jobs/job_json.h"
#include "tests/support/checks.h"
#include "tests/support/ledger_database.h"
#include "tests/support/test_project.h"

using namespace lullwork;

namespace {

struct Books {
  TestProject project{3, {{"server.lease_seconds", "100"}}};
  ProjectSetup setup = project.folder().setup(log_nowhere);
  std::string key = setup.key.public_key();
  std::unique_ptr<Coordinator> coordinator = std::make_unique<Coordinator>(setup);
  SigningKey first = SigningKey::generate();
  SigningKey second = SigningKey::generate();

  // Its id is zero if there is no work. The speed makes a whole round last 400 s.
  Unit lease(const SigningKey& volunteer, double now) const {
    const std::optional<std::string> unit = coordinator->lease({volunteer.public_key(), {"cpu", 2.4}}, now).answer.unit;
    return unit ? open_unit(*unit, key) : Unit{};
  }
  bool renew(const Unit& unit, int64_t progress, double now) const {
    coordinator->tick(now);
    return coordinator->renew({unit.volunteer, {unit.id, progress}}, now);
  }
  std::string deliver(const SigningKey& volunteer, const Unit& unit, double now, float value = 0.01F) const {
    const Result result{unit.id, {{"delta", setup.blobs.add(flat_delta(unit.job, value))}}, {{"loss", 1}}};
    return coordinator->accept({volunteer.public_key(), result}, sign(volunteer, key, result), now);
  }
  void restart() {
    coordinator.reset();
    coordinator = std::make_unique<Coordinator>(setup);
  }
  std::vector<AggregateJob> queued_folds() const {
    std::vector<AggregateJob> folds;
    for (const Row& row : ledger_database(setup.ledger).query("SELECT job FROM owner_jobs WHERE tag = 'fold'")) {
      folds.push_back(std::get<AggregateJob>(job_from_json(Json::parse(row.text(0)))));
    }
    return folds;
  }
};

}  // namespace

class TestLeases : public QObject {
  Q_OBJECT

 private slots:
  void a_silent_lease_runs_out_and_its_rows_are_issued_again() {
    const Books books;
    const Unit lost = books.lease(books.first, 0);
    books.coordinator->tick(99);
    QCOMPARE(books.lease(books.second, 99).id, 0);
    books.coordinator->tick(101);
    const Unit again = books.lease(books.second, 101);
    QVERIFY(again.id > lost.id && std::get<TrainJob>(again.job).rows == std::get<TrainJob>(lost.job).rows);
  }

  void only_progress_renews_a_lease() {
    const Books books;
    const Unit unit = books.lease(books.first, 0);
    QVERIFY(books.renew(unit, 1, 90));
    QVERIFY(books.renew(unit, 1, 180));
    QVERIFY(!books.renew(unit, 2, 191));
  }

  void renewal_has_a_ceiling() {
    const Books books;
    const Unit unit = books.lease(books.first, 0);
    int64_t now = 50;
    while (now < 10'000 && books.renew(unit, now, static_cast<double>(now))) now += 50;
    // Three times the expected 400 s, and ten lease periods.
    QCOMPARE(now, 2250);
  }

  void a_unit_that_is_handed_back_is_free_at_once() {
    const Books books;
    books.lease(books.first, 0);
    books.coordinator->release({books.first.public_key(), {"cpu"}}, 1);
    QCOMPARE(books.lease(books.second, 1).tokens, TestProject::round_tokens);
  }

  void a_lease_earns_once_and_always_gives_the_same_receipt() {
    Books books;
    const Unit unit = books.lease(books.first, 0);
    const std::string receipt = books.deliver(books.first, unit, 1);
    books.restart();
    QCOMPARE(books.deliver(books.first, unit, 2), receipt);
    VERIFY_FAILS(books.deliver(books.first, unit, 3, 0.02F), "already has another result");
    QCOMPARE(books.coordinator->status().credited_tokens, unit.tokens);
    QCOMPARE(books.queued_folds().size(), 1U);
  }

  void honest_late_work_earns_but_is_not_folded() {
    const Books books;
    const Unit late = books.lease(books.first, 0);
    books.coordinator->tick(101);
    const Unit again = books.lease(books.second, 101);
    const Receipt receipt = open_receipt(books.deliver(books.first, late, 102, 0.5F), books.key);
    QVERIFY(receipt.late && receipt.credit == "earned");
    QVERIFY(books.queued_folds().empty());
    books.deliver(books.second, again, 103);
    QCOMPARE(books.queued_folds().at(0).deltas.size(), 1U);
    QCOMPARE(books.coordinator->status().credited_tokens, 2 * TestProject::round_tokens);
  }

  void a_restart_keeps_leases_and_gives_them_a_whole_period() {
    Books books;
    const Unit unit = books.lease(books.first, 0);
    books.renew(unit, 1, 90);
    books.restart();
    books.coordinator->tick(99);
    QVERIFY(!open_receipt(books.deliver(books.first, unit, 99), books.key).late);
  }

  void a_missing_blob_leases_nothing_and_says_so() {
    const Books books;
    books.setup.blobs.keep_only({});
    const LeaseAnswer answer = books.coordinator->lease({books.first.public_key(), {"cpu", 2.4}}, 0).answer;
    QVERIFY(answer.paused && !answer.unit && books.coordinator->damaged_blobs().size() == 1);
    VERIFY_CONTAINS(answer.reason, "damaged file");
    VERIFY_FAILS(books.coordinator->lease_of(books.first.public_key(), 1), "no unit 1");
  }
};

QTEST_GUILESS_MAIN(TestLeases)
#include "test_leases.moc"
