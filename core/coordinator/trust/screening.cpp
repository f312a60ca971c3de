#include "core/coordinator/trust/screening.h"

#include <cmath>
#include <set>

#include "core/base/text/text.h"
#include "core/coordinator/trust/peer_baseline.h"

namespace lullwork {
namespace {

// A round with fewer results than this has no useful median.
constexpr size_t min_peers = 3;
// A result in such a round is compared with the results of this many earlier rounds instead.
constexpr int64_t recent_rounds = 3;

// Unit 0 is a published update, which serves only to detect copies.
bool is_comparable(const CheckedResult& result, const CheckedResult& arrived) {
  return result.unit != 0 && result.expected_norm > 0 &&
         result.fingerprint.layout_id == arrived.fingerprint.layout_id &&
         result.fingerprint.norms.size() == arrived.fingerprint.norms.size();
}

Peer peer_for(const CheckedResult& result, const CheckedResult& arrived) {
  return {result.task, &result.fingerprint, arrived.expected_norm / result.expected_norm};
}

// Each task and each volunteer counts once. Trusted volunteers alone are the peers if there are enough of them.
std::vector<Peer> peers_in_round(const std::vector<CheckedResult>& latest, const CheckedResult& arrived) {
  std::vector<Peer> all;
  std::vector<Peer> trusted;
  std::set<int64_t> tasks;
  std::set<PublicKey> volunteers;
  for (const CheckedResult& result : latest) {
    if (result.round != arrived.round || !is_comparable(result, arrived) || result.verdict == AuditVerdict::failed)
      continue;
    if (tasks.contains(result.task) || !volunteers.insert(result.volunteer).second) continue;
    tasks.insert(result.task);
    all.push_back(peer_for(result, arrived));
    if (result.from_trusted) trusted.push_back(all.back());
  }
  return trusted.size() >= min_peers ? trusted : all;
}

std::vector<Peer> peers_in_recent_rounds(const std::vector<CheckedResult>& latest, const CheckedResult& arrived) {
  std::vector<Peer> peers;
  for (const CheckedResult& result : latest) {
    const bool is_clean = !result.doubt.is_raised() && !result.disputed && result.verdict != AuditVerdict::failed;
    const bool is_recent = result.round < arrived.round && result.round >= arrived.round - recent_rounds;
    if (is_clean && is_recent && is_comparable(result, arrived)) peers.push_back(peer_for(result, arrived));
  }
  return peers;
}

// A copy is found whatever its scale and sign.
Doubt doubt_as_copy(const std::vector<CheckedResult>& latest, const CheckedResult& arrived, double copy_threshold) {
  for (const CheckedResult& other : latest) {
    if (other.job_hash == arrived.job_hash ||
        std::abs(cosine_similarity(arrived.fingerprint.sketch, other.fingerprint.sketch)) <= copy_threshold)
      continue;
    return {other.unit == 0 ? "It is a copy of an earlier update." : formatted("It is a copy of unit {}.", other.unit)};
  }
  return {};
}

Doubt gravest_doubt(const CheckedResult& result, const Doubt& as_copy, const std::optional<PeerBaseline>& baseline) {
  Doubt as_outlier = baseline ? baseline->doubt_about(result.task, result.fingerprint) : Doubt{};
  if (as_outlier.is_raised() && (!as_copy.is_raised() || as_outlier.scale < 1)) {
    as_outlier.by_norms = !as_copy.is_raised();
    return as_outlier;
  }
  // A result of zeros takes no time to make, so it arrives before there are any peers to compare it with.
  if (!as_copy.is_raised() && result.fingerprint.peak() == 0) return {"It is all zeros."};
  return as_copy;
}

bool may_be_screened_again(const CheckedResult& result, const CheckedResult& arrived) {
  return result.awaits_verdict() && (!result.doubt.is_raised() || result.doubt.by_norms) && !result.late &&
         result.round == arrived.round && is_comparable(result, arrived);
}

}  // namespace

std::vector<CheckedResult> screen_round(const std::vector<CheckedResult>& latest, const CheckedResult& arrived,
                                        double copy_threshold, bool by_direction) {
  const std::vector<Peer> in_round = peers_in_round(latest, arrived);
  const bool round_has_median = in_round.size() >= min_peers;
  const std::vector<Peer> peers = round_has_median ? in_round : peers_in_recent_rounds(latest, arrived);
  std::optional<PeerBaseline> baseline;
  if (!peers.empty()) baseline.emplace(peers, round_has_median, by_direction);
  std::vector<CheckedResult> changed;
  for (const CheckedResult& result : latest) {
    const bool is_new = result.unit == arrived.unit;
    if (!is_new && (!round_has_median || !may_be_screened_again(result, arrived))) continue;
    Doubt doubt = gravest_doubt(result, is_new ? doubt_as_copy(latest, result, copy_threshold) : Doubt{}, baseline);
    if (doubt.is_raised() != result.doubt.is_raised()) changed.emplace_back(result).doubt = std::move(doubt);
  }
  return changed;
}

}  // namespace lullwork
