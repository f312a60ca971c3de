// What happens to a result as it arrives: it is screened, and the others of its round are screened again beside it.
#include <algorithm>
#include <cmath>

#include "core/coordinator/trust/auditor.h"
#include "core/crypto/sha256.h"
#include "core/jobs/comparison.h"
#include "core/jobs/job_json.h"

namespace lullwork {
namespace {

// The results that an arrival is held against, which bounds the time that it takes.
constexpr int64_t remembered_results = 96;

bool is_alike(const CheckedResult& one, const CheckedResult& other) {
  return one.unit != 0 && one.stride > 0 && one.fingerprint.kind == other.fingerprint.kind &&
         one.fingerprint.sizes.size() == other.fingerprint.sizes.size();
}

// One for each task and each volunteer. Trusted volunteers alone set the norm where there are enough of them.
std::vector<Peer> peers_in_round(const std::vector<CheckedResult>& latest, const CheckedResult& arrived) {
  std::vector<Peer> all;
  std::vector<Peer> trusted;
  std::set<int64_t> tasks;
  std::set<std::string> volunteers;
  for (const CheckedResult& result : latest) {
    if (result.round != arrived.round || !is_alike(result, arrived) || result.finding == CheckedResult::Finding::failed)
      continue;
    if (tasks.contains(result.task) || !volunteers.insert(result.volunteer).second) continue;
    tasks.insert(result.task);
    all.push_back({result.task, &result.fingerprint, arrived.stride / result.stride});
    if (result.from_trusted) trusted.push_back(all.back());
  }
  return trusted.size() >= least_peers ? trusted : all;
}

std::vector<Peer> peers_before(const std::vector<CheckedResult>& latest, const CheckedResult& arrived) {
  std::vector<Peer> peers;
  for (const CheckedResult& result : latest) {
    const bool is_sound = result.doubt.empty() && !result.disputed && result.finding != CheckedResult::Finding::failed;
    const bool is_recent = result.round < arrived.round && result.round >= arrived.round - 3;
    if (is_sound && is_recent && is_alike(result, arrived))
      peers.push_back({result.task, &result.fingerprint, arrived.stride / result.stride});
  }
  return peers;
}

// Whatever its scale and sign.
std::optional<Doubt> copying(const std::vector<CheckedResult>& latest, const CheckedResult& arrived,
                             double most_likeness) {
  for (const CheckedResult& other : latest) {
    if (other.job_hash == arrived.job_hash ||
        std::abs(cosine_similarity(arrived.fingerprint.sketch, other.fingerprint.sketch)) <= most_likeness)
      continue;
    return Doubt{other.unit == 0 ? "It is a copy of an earlier update."
                                 : formatted("It is a copy of unit {}.", other.unit)};
  }
  return std::nullopt;
}

std::optional<Doubt> gravest_doubt(const CheckedResult& result, const std::optional<Doubt>& copied,
                                   const std::optional<Norms>& norms) {
  std::optional<Doubt> unusual = norms ? norms->doubt_about(result.task, result.fingerprint) : std::nullopt;
  if (unusual) unusual->by_norms = !copied;
  if (unusual && (!copied || unusual->scale < 1)) return unusual;
  // These come at once, before there is any norm to hold them against.
  if (!copied && result.fingerprint.peak() == 0) return Doubt{"It is all zeros."};
  return copied;
}

}  // namespace

void Auditor::on_result(const Lease& lease, const Fingerprint& fingerprint, bool late) {
  const Reputation reputation = book_.reputation_of(lease.volunteer);
  const CheckedResult arrived{lease.unit,
                              lease.task,
                              lease.volunteer,
                              lease.round,
                              sha256(job_to_text(lease.job)),
                              stride_of(lease.job),
                              late,
                              reputation.standing == Standing::trusted,
                              fingerprint};
  // Handing a unit back and asking again brings the same job, which need not be computed again.
  if (book_.is_repeat(arrived) && !book_.excuse_repeat(lease.volunteer)) {
    ledger_.void_credit(lease.unit, "This volunteer has sent the same work under another unit, and it earns once.");
    if (late) return;
  }
  book_.add_result(arrived);
  if (late && !reputation.referee && !book_.find_audit(lease.task)) {
    // No round looks at late work, so a cheat could make any amount of it.
    if (!host_.has_inputs_of(lease.job)) return settle_credit();
    open_audit(lease, {.method_done = true});
  }
  // The others first, since this one may close the round.
  for (const int64_t task : late ? std::vector<int64_t>() : screen_round(arrived)) {
    if (task != lease.task) advance(task);
  }
  if (!book_.find_audit(lease.task)) {
    if (!late && lease.role == LeaseRole::work) host_.tell_method(host_.result_of(lease));
    return settle_credit();
  }
  if (reputation.referee) return on_referees_result(lease, fingerprint);
  advance(lease.task);
}

// Returns the tasks in which a doubt has come or gone.
std::vector<int64_t> Auditor::screen_round(const CheckedResult& arrived) {
  std::vector<int64_t> tasks;
  if (arrived.stride == 0) return tasks;
  Results latest = book_.latest_results(remembered_results);
  const std::vector<Peer> in_round = peers_in_round(latest, arrived);
  const bool has_median = in_round.size() >= least_peers;
  const std::vector<Peer> peers = has_median ? in_round : peers_before(latest, arrived);
  const std::optional<Norms> norms =
      peers.empty() ? std::nullopt : std::optional(Norms(peers, has_median, rules_.by_direction));
  for (CheckedResult& result : latest) {
    const bool is_new = result.unit == arrived.unit;
    const bool is_open = result.finding == Finding::none && (result.doubt.empty() || result.by_norms) && !result.late;
    const bool is_seen_again = has_median && is_open && result.round == arrived.round && is_alike(result, arrived);
    if (!is_new && !is_seen_again) continue;
    const std::optional<Doubt> found = gravest_doubt(
        result, is_new ? copying(latest, result, copy_likeness(lease_of(result.unit).job)) : std::nullopt, norms);
    if (found.has_value() == !result.doubt.empty() || book_.reputation_of(result.volunteer).referee) continue;
    // Without a barrier, a result's weights may be gone before its round ends, and then nobody could replay it.
    if (!is_new && !host_.has_inputs_of(lease_of(result.unit).job)) continue;
    doubt(result, found.value_or(Doubt{}));
    // An earlier one has gone to the method already.
    if (!book_.find_audit(result.task)) open_audit(lease_of(result.unit), {.told_unit = is_new ? 0 : result.unit});
    tasks.push_back(result.task);
  }
  return tasks;
}

void Auditor::doubt(CheckedResult& result, const Doubt& doubt) {
  result.doubt = doubt.reason;
  result.scale = doubt.scale;
  result.by_norms = doubt.by_norms;
  book_.update_result(result);
  if (!doubt.reason.empty()) log("doubted", result.volunteer, doubt.reason, result.unit);
}

}  // namespace lullwork
