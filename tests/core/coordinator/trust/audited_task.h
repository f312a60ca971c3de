// An AuditedTask drives the audit state machine for one task. It keeps everything in memory, and needs no trainer.
#pragma once

#include <algorithm>
#include <cmath>
#include <deque>

#include "core/coordinator/trust/audit_machine.h"

namespace lullwork {

// With the job below, a result at `honest_cosine` from a replay passes, and one at `wrong_cosine` fails. One at
// `skewed_cosine` is beyond the fixed limit, and can be judged only after a second replay.
constexpr double honest_cosine = 1;
constexpr double skewed_cosine = 0.7;
constexpr double wrong_cosine = -1;

inline Fingerprint at_cosine(double cosine) {
  return {.norms = {1},
          .peaks = {1},
          .sketch = {static_cast<float>(cosine), static_cast<float>(std::sqrt(1 - (cosine * cosine)))}};
}

inline PublicKey volunteer_of(int64_t unit) { return PublicKey(std::to_string(unit)); }

enum class Author : uint8_t { newcomer, trusted, referee };

struct AuditedTask {
  static constexpr int64_t id = 1;
  // At this speed, the task takes 10 s.
  static constexpr double speed = 100;
  static constexpr double referee_wait_seconds = 1000;

  // Each unit goes to a volunteer of its own.
  int64_t lease(LeaseRole role) {
    const int64_t unit = id + std::ssize(state.leases);
    state.leases.push_back({unit, volunteer_of(unit), role});
    return unit;
  }

  // Leases the task for the first time, and has it audited.
  void pick() {
    lease(LeaseRole::work);
    send(audit_event::Picked{speed});
  }

  // The result is late if its lease has ended. A doubt is raised as screening would raise it.
  void accept(int64_t unit, Author author, double cosine = honest_cosine, const Doubt& doubt = {}) {
    LeaseSummary& lease = state.leases.at(unit - id);
    audit_event::ResultAccepted accepted{.unit = unit, .role = lease.role, .late = !lease.is_active()};
    lease.state = LeaseState::accepted;
    state.results.push_back({.unit = unit,
                             .task = id,
                             .volunteer = lease.volunteer,
                             .round = 1,
                             .late = accepted.late,
                             .from_trusted = author != Author::newcomer,
                             .fingerprint = at_cosine(cosine)});
    if (doubt.is_raised()) send(audit_event::Screened{unit, doubt});
    if (author == Author::referee) accepted.replays = Replays{at_cosine(cosine)};
    send(accepted);
  }

  void lose(int64_t unit) { run({audit_effect::EndLease{unit, "It was handed back."}}); }
  void replay() { send(audit_event::ServerReplayed{{at_cosine(honest_cosine)}}); }
  void replay_twice(double second_cosine = honest_cosine) {
    send(audit_event::ServerReplayed{{at_cosine(honest_cosine), at_cosine(second_cosine)}});
  }

  void pass_time(double seconds, bool referee_is_expected = true) {
    now += seconds;
    for (const AuditEvent& event : due_audit_events(state.audit, now, referee_is_expected)) send(event);
  }

  void send(const AuditEvent& event) { run({audit_effect::Send{id, event}}); }

  // Carries out the effects in the order that the coordinator does, and records them all.
  void run(std::deque<AuditEffect> waiting) {
    while (!waiting.empty()) {
      const AuditEffect effect = effects.emplace_back(std::move(waiting.front()));
      waiting.pop_front();
      if (const auto* const message = std::get_if<audit_effect::Send>(&effect)) {
        AuditTransition transition = audit_transition(std::move(state), message->event, now, seed);
        state = std::move(transition.state);
        waiting.insert(waiting.begin(), transition.effects.begin(), transition.effects.end());
      } else if (const auto* const end = std::get_if<audit_effect::EndLease>(&effect)) {
        LeaseSummary& lease = state.leases.at(end->unit - id);
        if (!lease.is_active()) continue;
        lease.state = end->state;
        waiting.emplace_front(audit_effect::Send{id, audit_event::LeaseLost{lease.role}});
      }
    }
  }

  template <class Effect>
  std::vector<Effect> all() const {
    std::vector<Effect> found;
    for (const AuditEffect& effect : effects) {
      if (const auto* const typed = std::get_if<Effect>(&effect)) found.push_back(*typed);
    }
    return found;
  }

  template <class Effect>
  int64_t count() const {
    return std::ssize(all<Effect>());
  }

  AuditPhase phase() const { return state.audit.phase; }
  const CheckedResult& result(int64_t unit) const {
    return *std::ranges::find(state.results, unit, &CheckedResult::unit);
  }

  TaskState state{.audit = {.task = id},
                  .job = TrainJob{.rate_scales = std::vector<double>(10, 1)},
                  .tokens = 1000,
                  .referee_wait_seconds = referee_wait_seconds};
  double now = 100;
  // With this seed, the task gets no spot check.
  uint64_t seed = 0;
  std::vector<AuditEffect> effects;
};

}  // namespace lullwork
