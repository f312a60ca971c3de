// An audit's life: it waits for a twin, the two results are compared, and a referee settles what they cannot.
#include "core/coordinator/trust/auditor.h"

#include <algorithm>

namespace lullwork {
namespace {

// Beyond a twin's expected time.
constexpr double twin_grace_seconds = 10;

bool is_doubted(const CheckedResult& result) {
  return result.finding != CheckedResult::Finding::passed && (result.disputed || !result.doubt.empty());
}

bool is_open(const CheckedResult& result) { return result.finding == CheckedResult::Finding::none; }

}  // namespace

Audit Auditor::open_audit(const Lease& lease, Audit audit) {
  audit.task = lease.task;
  call_referee(audit);
  book_.pin(lease.task, input_blobs(lease.job));
  return audit;
}

void Auditor::on_lost(const Lease& lease) {
  if (book_.find_audit(lease.task)) {
    advance(lease.task);
  } else if (lease.role == LeaseRole::work) {
    host_.tell_method(UnitLost{lease.task});
  }
}

void Auditor::on_withdrawn(int64_t task) {
  std::optional<Audit> audit = book_.find_audit(task);
  if (!audit) return;
  audit->method_done = true;
  book_.save_audit(*audit);
  // A twin is still wanted if there is a result to check.
  if (book_.results_of(task).empty()) {
    for (const LeaseBrief& lease : ledger_.leases_of(task)) {
      if (lease.state == LeaseState::active) host_.lose_unit(lease.unit, LeaseState::ended, no_longer_needed);
    }
  }
  advance(task);
}

void Auditor::on_suspect(int64_t task, const std::string& reason) {
  const std::optional<Audit> audit = book_.find_audit(task);
  for (CheckedResult& result : book_.results_of(task)) {
    if (!is_open(result) || result.late || is_doubted(result)) continue;
    doubt(result, {reason});
    Audit raised = audit ? *audit : open_audit(lease_of(result.unit), {.told_unit = result.unit});
    // The method knows.
    raised.told_doubted = true;
    call_referee(raised);
  }
}

void Auditor::on_new_weights() {
  for (Audit audit : book_.audits()) {
    const std::vector<LeaseBrief> leases = ledger_.leases_of(audit.task);
    if (!audit.for_referee && std::ranges::count(leases, LeaseState::active, &LeaseBrief::state) == 0)
      call_referee(audit);
  }
  settle_credit();
}

void Auditor::on_rollback() {
  for (Audit audit : book_.audits()) {
    audit.method_done = true;
    book_.save_audit(audit);
  }
}

void Auditor::on_blob_lost(const std::string& hash) {
  constexpr const char* why = "A file that it needs was damaged on the server's disk.";
  for (const int64_t task : book_.tasks_pinning(hash)) {
    for (const LeaseBrief& lease : ledger_.leases_of(task)) {
      if (lease.state == LeaseState::active) host_.lose_unit(lease.unit, LeaseState::ended, why);
    }
    give_up(task, why);
  }
}

bool Auditor::on_replayed(int64_t task, const std::optional<Replays>& replays, const std::string& why_not) {
  std::optional<Audit> audit = book_.find_audit(task);
  if (!audit) return false;
  if (replays) {
    const char* const how = replays->second ? " again, in another precision" : "";
    log("replayed", "", formatted("The server's own trainer replayed it{}.", how), task);
    return rule(task, *replays, 0);
  }
  if (book_.has_referee()) {
    audit->declined = true;
    book_.save_audit(*audit);
    host_.note_work();
  } else {
    give_up(task, why_not + " Name a referee: see lullwork referee.");
  }
  return false;
}

void Auditor::on_referees_result(const Lease& lease, const Fingerprint& fingerprint) {
  const std::optional<CheckedResult> first = referees_result(lease.task);
  const bool is_second = first && first->unit != lease.unit;
  rule(lease.task, is_second ? Replays{first->fingerprint, fingerprint} : Replays{fingerprint}, lease.unit);
}

void Auditor::on_time(bool referee_is_awaited) {
  const double now = host_.now();
  for (const Audit& audit : book_.audits()) {
    if (audit.hold_until > 0 && now >= audit.hold_until && audit.told_unit == 0 && !audit.method_done)
      advance(audit.task);
    const bool overdue = audit.for_referee && (now >= audit.referee_until || (audit.declined && !referee_is_awaited));
    if (overdue && !is_with_referee(audit.task)) give_up(audit.task, "No referee came.");
  }
}

void Auditor::advance(int64_t task) {
  std::optional<Audit> audit = book_.find_audit(task);
  if (!audit) return;
  Results results = book_.results_of(task);
  const auto round_is_over = [&](const CheckedResult& result) {
    return audit->method_done || result.round <= ledger_.project().progress.round;
  };
  const bool any_out = std::ranges::any_of(ledger_.leases_of(task), [](const LeaseBrief& lease) {
    return lease.state == LeaseState::active && lease.role != LeaseRole::referee;
  });
  if (!audit->for_referee && std::ranges::any_of(results, is_open)) {
    if (results.size() >= 2) {
      compare_twins(*audit, results);
    } else if (is_doubted(results.front()) || (!any_out && round_is_over(results.front()))) {
      call_referee(*audit);
    }
  }
  const bool awaits_twin = any_out && std::ranges::any_of(results, is_open) && audit->told_unit == 0 &&
                           (!results.front().from_trusted || is_doubted(results.front()));
  if (awaits_twin && audit->hold_until == 0) {
    const double expected = static_cast<double>(lease_of(task).tokens) / std::max(audit->speed, 1e-3);
    audit->hold_until = host_.now() + expected + twin_grace_seconds;
    book_.save_audit(*audit);
  }
  if (awaits_twin && host_.now() < audit->hold_until) return;
  const bool has_usable = std::ranges::any_of(
      results, [](const CheckedResult& result) { return !result.late && result.finding != Finding::failed; });
  if (has_usable || !any_out) inform_method(*audit, results);
  if (!any_out && std::ranges::none_of(results, is_open)) close(task);
}

void Auditor::inform_method(Audit audit, const Results& results) {
  if (audit.method_done) return;
  const CheckedResult* best = nullptr;
  const auto rank = [&](const CheckedResult& result) {
    return std::tuple(!is_doubted(result), result.doubt.empty(), result.unit == audit.told_unit);
  };
  for (const CheckedResult& result : results) {
    if (result.late || result.finding == Finding::failed) continue;
    if (best == nullptr || rank(result) > rank(*best)) best = &result;
  }
  if (best != nullptr && best->unit == audit.told_unit && is_doubted(*best) == audit.told_doubted) return;
  audit.method_done = best == nullptr;
  audit.told_unit = best == nullptr ? 0 : best->unit;
  audit.told_doubted = best != nullptr && is_doubted(*best);
  book_.save_audit(audit);
  if (best == nullptr) {
    host_.tell_method(UnitLost{audit.task});
    return;
  }
  ResultArrived arrived = host_.result_of(lease_of(best->unit));
  arrived.doubted = audit.told_doubted;
  arrived.scale = arrived.doubted ? best->scale : 1;
  host_.tell_method(arrived);
}

void Auditor::compare_twins(Audit& audit, Results& results) {
  CheckedResult& first = results.front();
  CheckedResult& second = results.back();
  const Comparison comparison = compare(lease_of(audit.task).job, first.fingerprint, second.fingerprint);
  if (comparison.finding != Comparison::Finding::same) {
    for (const auto& [result, other] : {std::pair(&first, &second), std::pair(&second, &first)}) {
      // A newcomer's word does not outweigh that of a trusted volunteer.
      result->disputed = !result->from_trusted || other->from_trusted;
      book_.update_result(*result);
      log("disputed", result->volunteer, formatted("Unit {} differs: {}.", other->unit, comparison.detail),
          result->unit);
    }
    return call_referee(audit);
  }
  // Two newcomers may be in league, and so may two whose result looks wrong.
  audit.agreed = !is_doubted(first) && !is_doubted(second) && first.finding != Finding::failed;
  if (!audit.agreed) {
    // What is wrong with one is wrong with the other.
    if (first.doubt.empty() && !second.doubt.empty() && is_open(first))
      doubt(first, {second.doubt, second.scale, second.by_norms});
    if (second.doubt.empty() && !first.doubt.empty() && is_open(second))
      doubt(second, {first.doubt, first.scale, first.by_norms});
  }
  if (!audit.agreed || (!first.from_trusted && !second.from_trusted) || results.size() > 2 ||
      is_spot_checked(audit.task))
    return call_referee(audit);
  if (is_open(first)) pass(first, second.volunteer, formatted("Unit {} agrees: {}.", second.unit, comparison.detail));
  if (is_open(second)) pass(second, first.volunteer, formatted("Unit {} agrees: {}.", first.unit, comparison.detail));
}

void Auditor::call_referee(Audit& audit) {
  if (!audit.for_referee) audit.referee_until = host_.now() + (3600 * rules_.referee_hours);
  audit.for_referee = true;
  book_.save_audit(audit);
  host_.note_work();
}

bool Auditor::rule(int64_t task, const Replays& replays, int64_t referees_unit) {
  const Job job = lease_of(task).job;
  std::vector<std::pair<CheckedResult, std::string>> guilty;
  bool wants_second = false;
  for (CheckedResult& result : book_.results_of(task)) {
    if (!is_open(result)) continue;
    const std::optional<Comparison> comparison = judge(job, result.fingerprint, replays);
    if (result.unit == referees_unit) {
      result.finding = Finding::passed;
    } else if (!comparison) {
      wants_second = true;
      // The doubt keeps the result out of the model meanwhile, and from earning if the second replay never comes.
      const Comparison by_first = compare(job, result.fingerprint, replays.first);
      if (by_first.finding == Comparison::Finding::different && (result.doubt.empty() || result.by_norms))
        doubt(result,
              {formatted("It points another way than the referee's result ({}).", by_first.detail), result.scale});
    } else if (comparison->finding == Comparison::Finding::same) {
      pass(result, "", formatted("The referee agrees: {}.", comparison->detail));
    } else if (comparison->finding == Comparison::Finding::unclear) {
      result.finding = Finding::unproven;
      log("unproven", result.volunteer,
          formatted("The referee's result is neither alike nor unlike: {}.", comparison->detail), result.unit);
    } else {
      result.finding = Finding::failed;
      guilty.emplace_back(result, comparison->detail);
    }
    book_.update_result(result);
  }
  for (const auto& [result, detail] : guilty) convict(result, detail);
  std::optional<Audit> audit = book_.find_audit(task);
  if (!wants_second || !audit) {
    dismiss_referee(task);
    return false;
  }
  // Twins that agree with each other, but not with the referee, must not pass for want of a second replay.
  audit->agreed = false;
  call_referee(*audit);
  advance(task);
  return book_.find_audit(task).has_value();
}

void Auditor::give_up(int64_t task, const std::string& why) {
  const std::optional<Audit> audit = book_.find_audit(task);
  if (!audit) return;
  Results results = book_.results_of(task);
  for (CheckedResult& result : results) {
    if (!is_open(result)) continue;
    if (audit->agreed && !is_doubted(result)) {
      const CheckedResult& twin = result.unit == results.front().unit ? results.back() : results.front();
      pass(result, twin.volunteer, formatted("Unit {} agrees. {}", twin.unit, why));
    } else {
      result.finding = Finding::unproven;
      book_.update_result(result);
      log("unproven", result.volunteer, why, result.unit);
    }
  }
  dismiss_referee(task);
}

// A result that is still out is checked when it comes.
void Auditor::dismiss_referee(int64_t task) {
  std::optional<Audit> audit = book_.find_audit(task);
  if (!audit) return;
  audit->for_referee = false;
  audit->agreed = false;
  book_.save_audit(*audit);
  advance(task);
}

std::optional<Lease> Auditor::replay_for_server() {
  for (const Audit& audit : book_.audits()) {
    if (!audit.for_referee || audit.declined || is_with_referee(audit.task)) continue;
    const bool is_moot =
        !audit.agreed && std::ranges::all_of(book_.results_of(audit.task), [&](const CheckedResult& result) {
          return !result.from_trusted && !result.late && !is_doubted(result) && is_trusted(result.volunteer);
        });
    if (!is_moot) return lease_of(audit.task);
    give_up(audit.task, "Its volunteer has become trusted since, so it was not replayed.");
  }
  return std::nullopt;
}

void Auditor::close(int64_t task) {
  book_.remove_audit(task);
  for (const LeaseBrief& lease : ledger_.leases_of(task)) {
    if (lease.state == LeaseState::active) host_.lose_unit(lease.unit, LeaseState::ended, no_longer_needed);
  }
  settle_credit();
  host_.note_work();
}

}  // namespace lullwork
