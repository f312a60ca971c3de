// Gives the audit state machine random histories, each of which replays from its seed, and checks what must always
// hold.
#include <map>
#include <set>

#include "core/base/random.h"
#include "core/base/text/text.h"
#include "tests/core/coordinator/trust/audited_task.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

constexpr uint64_t histories = 2000;
constexpr int events_in_a_history = 30;

void accept_any_result(AuditedTask& task, Random& random) {
  const LeaseSummary lease = task.state.leases.at(random.below(task.state.leases.size()));
  if (lease.state == LeaseState::accepted) return;
  if (lease.role == LeaseRole::referee) return task.accept(lease.unit, Author::referee);
  const double cosine =
      std::array{honest_cosine, honest_cosine, honest_cosine, skewed_cosine, wrong_cosine}.at(random.below(5));
  const Author author = random.below(2) == 0 ? Author::newcomer : Author::trusted;
  const bool doubted = lease.is_active() && random.below(6) == 0;
  task.accept(lease.unit, author, cosine, doubted ? Doubt{"It is too large.", 0.5, true} : Doubt{});
}

void apply_rare_event(AuditedTask& task, Random& random) {
  const std::vector<AuditEvent> events = {
      audit_event::Withdrawn{},
      audit_event::Suspected{"It raises the loss."},
      audit_event::NewWeights{},
      audit_event::RolledBack{},
      audit_event::InputLost{},
      audit_event::ServerDeclined{"It is too slow.", random.below(2) == 0},
      audit_event::Disqualified{task.state.leases.at(random.below(task.state.leases.size())).unit}};
  task.send(events.at(random.below(events.size())));
}

void apply_random_event(AuditedTask& task, Random& random) {
  const uint64_t choice = random.below(12);
  if (choice < 4) return accept_any_result(task, random);
  if (choice < 7) {
    if (task.state.audit.is_open()) task.lease(task.state.audit.needs_referee() ? LeaseRole::referee : LeaseRole::twin);
    return;
  }
  if (choice == 7) return task.lose(task.state.leases.at(random.below(task.state.leases.size())).unit);
  if (choice == 8) return task.pass_time(random.below(4) == 0 ? AuditedTask::referee_wait_seconds : 15);
  if (choice == 9) return random.below(2) == 0 ? task.replay() : task.replay_twice();
  apply_rare_event(task, random);
}

// Every volunteer leaves and no referee comes, while the project trains on.
void desert(AuditedTask& task) {
  for (int64_t i = 0; i < std::ssize(task.state.leases); ++i) task.lose(AuditedTask::id + i);
  task.send(audit_event::NewWeights{});
  task.pass_time(AuditedTask::referee_wait_seconds);
}

AuditedTask random_history(uint64_t seed, std::set<AuditPhase>& phases) {
  Random random(seed);
  AuditedTask task{.seed = seed};
  task.lease(LeaseRole::work);
  if (random.below(4) != 0) task.send(audit_event::Picked{AuditedTask::speed});
  for (uint64_t left = 1 + random.below(events_in_a_history); left > 0; --left) {
    apply_random_event(task, random);
    phases.insert(task.phase());
  }
  desert(task);
  return task;
}

// Returns how often each unit was passed, convicted or left unproven.
std::map<int64_t, int> judgements_in(const AuditedTask& task) {
  std::map<int64_t, int> counts;
  for (const audit_effect::Pass& pass : task.all<audit_effect::Pass>()) ++counts[pass.unit];
  for (const audit_effect::Convict& conviction : task.all<audit_effect::Convict>()) ++counts[conviction.unit];
  for (const AuditNote& note : task.all<AuditNote>()) {
    if (note.kind == AuditNote::Kind::unproven) ++counts[note.unit];
  }
  return counts;
}

}  // namespace

class TestAuditProperties : public QObject {
  Q_OBJECT

  // Fails with the seed of the first history that lacks the property.
  void verify_always(const std::function<bool(const AuditedTask&)>& holds) const {
    for (const AuditedTask& task : tasks_) QVERIFY2(holds(task), formatted("Seed {}", task.seed).c_str());
  }

  std::vector<AuditedTask> tasks_;
  std::set<AuditPhase> phases_;

 private slots:
  void initTestCase() {
    for (uint64_t seed = 0; seed < histories; ++seed) tasks_.push_back(random_history(seed, phases_));
  }

  void the_histories_reach_every_phase() { QCOMPARE(std::ssize(phases_), 5); }

  void every_audit_ends() {
    verify_always([](const AuditedTask& task) { return task.phase() == AuditPhase::none; });
  }

  void every_doubted_result_gets_a_verdict() {
    verify_always([](const AuditedTask& task) {
      return std::ranges::none_of(task.state.results, [](const CheckedResult& result) {
        return result.is_doubted() && result.awaits_verdict();
      });
    });
  }

  void no_result_is_judged_twice() {
    verify_always([](const AuditedTask& task) {
      return std::ranges::all_of(judgements_in(task), [](const auto& entry) { return entry.second == 1; });
    });
  }

  void no_honest_result_is_convicted() {
    verify_always([](const AuditedTask& task) {
      return std::ranges::none_of(task.all<audit_effect::Convict>(), [&](const audit_effect::Convict& conviction) {
        return task.result(conviction.unit).fingerprint.sketch == at_cosine(honest_cosine).sketch;
      });
    });
  }

  void no_late_result_reaches_the_method() {
    verify_always([](const AuditedTask& task) {
      return std::ranges::none_of(task.all<audit_effect::Deliver>(), [&](const audit_effect::Deliver& delivery) {
        return task.result(delivery.unit).late;
      });
    });
  }
};

QTEST_GUILESS_MAIN(TestAuditProperties)
#include "test_audit_properties.moc"
