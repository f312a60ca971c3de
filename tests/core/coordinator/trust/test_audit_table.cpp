// Tests that an audit's phase and delivery survive being stored as the ledger's columns.
#include <QTemporaryDir>

#include "core/coordinator/ledger/schema.h"
#include "core/coordinator/ledger/trust/audit_table.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

struct StoredAudits {
  QTemporaryDir folder;
  Database database{Path(folder.path().toStdString()) / "ledger.sqlite", ledger_schema()};
  AuditTable table{database};
};

}  // namespace

class TestAuditTable : public QObject {
  Q_OBJECT

 private slots:
  void every_open_audit_is_read_as_it_was_saved() {
    using enum AuditPhase;
    StoredAudits stored;
    for (const AuditPhase phase : {awaiting_twin, twins_passed, awaiting_referee, awaiting_confirmation}) {
      for (const Delivery delivery :
           {Delivery::pending, Delivery::delivered, Delivery::delivered_as_doubted, Delivery::unwanted}) {
        const Audit audit{7, phase, delivery, delivery == Delivery::pending ? 0 : 8, 100, 20, 3600, true};
        stored.table.save(audit);
        QVERIFY(stored.table.of_task(7) == audit);
      }
    }
  }

  void a_row_of_an_earlier_release_keeps_its_meaning() {
    StoredAudits stored;
    stored.database.execute("INSERT INTO audits VALUES (7, 1, 100, 8, 1, 0, 20, 3600, 0, 1)");
    const Audit expected{7, AuditPhase::awaiting_referee, Delivery::delivered_as_doubted, 8, 100, 20, 3600, true};
    QVERIFY(stored.table.of_task(7) == expected);
  }

  void closing_an_audit_frees_its_pins() {
    StoredAudits stored;
    const Hash weights("ab");
    stored.table.save({.task = 7, .phase = AuditPhase::awaiting_twin});
    stored.table.pin(7, {weights});
    QCOMPARE(stored.table.tasks_pinning(weights), std::vector<int64_t>{7});
    stored.table.save({.task = 7});
    QVERIFY(stored.table.empty() && stored.table.tasks_pinning(weights).empty());
  }
};

QTEST_GUILESS_MAIN(TestAuditTable)
#include "test_audit_table.moc"
