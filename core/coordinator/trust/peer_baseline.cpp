#include "core/coordinator/trust/peer_baseline.h"

#include <algorithm>
#include <cmath>

#include "core/base/text/text.h"

namespace lullwork {
namespace {

// A norm may be this many times the median. Units differ in their rows, and rounds also differ in their steps.
constexpr double max_ratio_in_round = 4;
constexpr double max_ratio_across_rounds = 6;
// A tensor that hardly moves is mostly rounding error, which differs between devices. So each tensor's median is
// raised to at least this fraction of the median over all tensors.
constexpr float min_median_fraction = 0.25F;
// With a lower median cosine, the round's deltas have too little in common to reveal an unrelated direction.
constexpr double min_telling_cosine = 0.2;
// Down to this median they still reveal an opposite direction. It is three times the noise of a sketch's cosine.
constexpr double min_cosine_for_opposites = 0.1;
constexpr size_t min_agreeing_peers = 3;

template <class Number>
Number median_of(std::vector<Number> values) {
  const auto middle = values.begin() + ((std::ssize(values) - 1) / 2);
  std::ranges::nth_element(values, middle);
  return *middle;
}

std::vector<float> tensor_medians(const std::vector<Peer>& peers, std::vector<float> Fingerprint::* part) {
  std::vector<float> medians;
  for (size_t tensor = 0; tensor < (peers.front().fingerprint->*part).size(); ++tensor) {
    std::vector<float> values;
    values.reserve(peers.size());
    for (const Peer& peer : peers)
      values.push_back(static_cast<float>(peer.scale * (peer.fingerprint->*part).at(tensor)));
    medians.push_back(median_of(std::move(values)));
  }
  const float minimum = min_median_fraction * median_of(medians);
  for (float& median : medians) median = std::max(median, minimum);
  return medians;
}

double largest_ratio(const std::vector<float>& values, const std::vector<float>& medians) {
  double largest = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    if (medians.at(i) > 0) largest = std::max(largest, static_cast<double>(values[i]) / medians[i]);
  }
  return largest;
}

}  // namespace

PeerBaseline::PeerBaseline(const std::vector<Peer>& peers, bool of_this_round, bool by_direction)
    : peers_(peers),
      max_ratio_(of_this_round ? max_ratio_in_round : max_ratio_across_rounds),
      median_{tensor_medians(peers, &Fingerprint::norms), tensor_medians(peers, &Fingerprint::peaks)} {
  if (!of_this_round || !by_direction) return;
  // Peers that point against the rest are left out, the worst first. Two flipped deltas among eight would otherwise
  // pull the median below the level at which directions are judged, and so switch the check off for themselves.
  std::vector<double> cosines = cosines_of_peers();
  while (peers_.size() > std::max(min_agreeing_peers, (peers.size() / 2) + 1) && std::ranges::min(cosines) < 0) {
    peers_.erase(peers_.begin() + (std::ranges::min_element(cosines) - cosines.begin()));
    cosines = cosines_of_peers();
  }
  median_cosine_ = median_of(std::move(cosines));
}

std::vector<double> PeerBaseline::cosines_of_peers() const {
  std::vector<double> cosines;
  cosines.reserve(peers_.size());
  for (const Peer& peer : peers_) cosines.push_back(cosine_with_others(peer.task, *peer.fingerprint));
  return cosines;
}

Doubt PeerBaseline::doubt_about(int64_t task, const Fingerprint& delta) const {
  if (median_.norm() == 0) return {};
  if (Doubt doubt = doubt_if_too_large(delta); doubt.is_raised()) return doubt;
  if (delta.norm() < median_.norm() / max_ratio_)
    return {formatted("It has {:.2f} times the usual size.", delta.norm() / median_.norm())};
  if (median_cosine_ >= min_cosine_for_opposites) {
    const double cosine = cosine_with_others(task, delta);
    if (cosine < (median_cosine_ >= min_telling_cosine ? median_cosine_ / 4 : -median_cosine_ / 2))
      return {
          formatted("Its cosine with the rest of its round is {:.2f}, and {:.2f} is usual.", cosine, median_cosine_)};
  }
  return {};
}

Doubt PeerBaseline::doubt_if_too_large(const Fingerprint& delta) const {
  const double norm_ratio = largest_ratio(delta.norms, median_.norms);
  const double worst = std::max(norm_ratio, largest_ratio(delta.peaks, median_.peaks));
  if (worst <= max_ratio_) return {};
  const bool by_norm = norm_ratio > max_ratio_;
  return {formatted("One tensor's {} is {:.0f} times the usual.", by_norm ? "norm" : "largest value",
                    by_norm ? norm_ratio : worst),
          1 / worst};
}

double PeerBaseline::cosine_with_others(int64_t task, const Fingerprint& delta) const {
  std::vector<float> sum(delta.sketch.size());
  for (const Peer& peer : peers_) {
    if (peer.task == task) continue;
    for (size_t i = 0; i < sum.size(); ++i) sum[i] += peer.fingerprint->sketch.at(i);
  }
  return cosine_similarity(delta.sketch, sum);
}

}  // namespace lullwork
