// Tests leases and credit on a real ledger, with a clock that the test sets.
#include <nlohmann/json.hpp>

#include "core/jobs/job_json.h"
#include "tests/support/checks.h"
#include "tests/support/ledger_database.h"
#include "tests/support/test_project.h"

using namespace lullwork;

namespace {

struct LeaseFixture {
  TestProject project{3, {{"server.lease_seconds", "100"}}};
  ProjectSetup setup = project.folder().setup(log_nowhere);
  PublicKey key = setup.key.public_key();
  std::unique_ptr<Coordinator> coordinator = std::make_unique<Coordinator>(setup);
  SigningKey first = SigningKey::generate();
  SigningKey second = SigningKey::generate();

  // The unit's id is zero if there is no work. The speed makes a whole round last 400 s.
  Unit lease(const SigningKey& volunteer, double now) const {
    const std::optional<std::string> unit = coordinator->lease({volunteer.public_key(), {"cpu", 2.4}}, now).answer.unit;
    return unit ? open_unit(*unit, key) : Unit{};
  }
  bool renew(const Unit& unit, int64_t progress, double now) const {
    coordinator->tick(now);
    return coordinator->leases().renew({unit.volunteer, {unit.id, progress}}, now);
  }
  std::string deliver(const SigningKey& volunteer, const Unit& unit, double now, float value = 0.01F) const {
    const Result result{unit.id, {{"delta", setup.blobs.add(flat_delta(unit.job, value))}}, {{"loss", 1}}};
    return coordinator->leases().accept({volunteer.public_key(), result}, sign(volunteer, key, result), now);
  }
  void restart() {
    coordinator.reset();
    coordinator = std::make_unique<Coordinator>(setup);
  }
  std::vector<AggregateJob> queued_aggregations() const {
    std::vector<AggregateJob> jobs;
    for (const Row& row : ledger_database(setup.ledger).query("SELECT job FROM owner_jobs WHERE tag = 'fold'")) {
      jobs.push_back(std::get<AggregateJob>(job_from_json(Json::parse(row.text(0)))));
    }
    return jobs;
  }
};

}  // namespace

class TestLeases : public QObject {
  Q_OBJECT

 private slots:
  void a_silent_lease_runs_out_and_its_rows_are_issued_again() {
    const LeaseFixture fixture;
    const Unit lost = fixture.lease(fixture.first, 0);
    fixture.coordinator->tick(99);
    QCOMPARE(fixture.lease(fixture.second, 99).id, 0);
    fixture.coordinator->tick(101);
    const Unit again = fixture.lease(fixture.second, 101);
    QVERIFY(again.id > lost.id && std::get<TrainJob>(again.job).rows == std::get<TrainJob>(lost.job).rows);
  }

  void only_progress_renews_a_lease() {
    const LeaseFixture fixture;
    const Unit unit = fixture.lease(fixture.first, 0);
    QVERIFY(fixture.renew(unit, 1, 90));
    QVERIFY(fixture.renew(unit, 1, 180));
    QVERIFY(!fixture.renew(unit, 2, 191));
  }

  void renewal_has_a_ceiling() {
    const LeaseFixture fixture;
    const Unit unit = fixture.lease(fixture.first, 0);
    int64_t now = 50;
    while (now < 10'000 && fixture.renew(unit, now, static_cast<double>(now))) now += 50;
    // The limit is three times the expected 400 s, plus ten lease periods.
    QCOMPARE(now, 2250);
  }

  void a_unit_that_is_handed_back_is_free_at_once() {
    const LeaseFixture fixture;
    fixture.lease(fixture.first, 0);
    fixture.coordinator->leases().release({fixture.first.public_key(), {"cpu"}}, 1);
    QCOMPARE(fixture.lease(fixture.second, 1).tokens, TestProject::round_tokens);
  }

  void a_lease_earns_once_and_always_gives_the_same_receipt() {
    LeaseFixture fixture;
    const Unit unit = fixture.lease(fixture.first, 0);
    const std::string receipt = fixture.deliver(fixture.first, unit, 1);
    fixture.restart();
    QCOMPARE(fixture.deliver(fixture.first, unit, 2), receipt);
    VERIFY_FAILS(fixture.deliver(fixture.first, unit, 3, 0.02F), "already has another result");
    QCOMPARE(fixture.coordinator->status().credited_tokens, unit.tokens);
    QCOMPARE(fixture.queued_aggregations().size(), 1U);
  }

  void honest_late_work_earns_but_is_not_aggregated() {
    const LeaseFixture fixture;
    const Unit late = fixture.lease(fixture.first, 0);
    fixture.coordinator->tick(101);
    const Unit again = fixture.lease(fixture.second, 101);
    const Receipt receipt = open_receipt(fixture.deliver(fixture.first, late, 102, 0.5F), fixture.key);
    QVERIFY(receipt.late && receipt.credit == CreditState::earned);
    QVERIFY(fixture.queued_aggregations().empty());
    fixture.deliver(fixture.second, again, 103);
    QCOMPARE(fixture.queued_aggregations().at(0).deltas.size(), 1U);
    QCOMPARE(fixture.coordinator->status().credited_tokens, 2 * TestProject::round_tokens);
  }

  void a_restart_keeps_leases_and_gives_them_a_whole_period() {
    LeaseFixture fixture;
    const Unit unit = fixture.lease(fixture.first, 0);
    fixture.renew(unit, 1, 90);
    fixture.restart();
    fixture.coordinator->tick(99);
    QVERIFY(!open_receipt(fixture.deliver(fixture.first, unit, 99), fixture.key).late);
  }

  void a_missing_blob_leases_nothing_and_says_so() {
    const LeaseFixture fixture;
    fixture.setup.blobs.keep_only({});
    const LeaseAnswer answer = fixture.coordinator->lease({fixture.first.public_key(), {"cpu", 2.4}}, 0).answer;
    QVERIFY(answer.paused && !answer.unit && fixture.coordinator->damage().blobs().size() == 1);
    VERIFY_CONTAINS(answer.reason, "damaged file");
    VERIFY_FAILS(fixture.coordinator->leases().held_by(fixture.first.public_key(), 1), "no unit 1");
  }
};

QTEST_GUILESS_MAIN(TestLeases)
#include "test_leases.moc"
