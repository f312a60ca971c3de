#include "core/coordinator/trust/screening.h"

#include <algorithm>
#include <cmath>

#include "core/base/text/text.h"

namespace lullwork {
namespace {

// Units differ in their rows, and rounds also in their steps.
constexpr double round_slack = 4;
constexpr double recent_slack = 6;
// A tensor that hardly moves is mostly rounding error, which differs between devices.
constexpr float least_share_of_usual = 0.25F;
// Below this, the round's deltas have too little in common to tell a wrong direction by.
constexpr double telling_alignment = 0.2;

template <class Number>
Number median_of(std::vector<Number> values) {
  const auto middle = values.begin() + ((std::ssize(values) - 1) / 2);
  std::ranges::nth_element(values, middle);
  return *middle;
}

std::vector<float> medians_of(const std::vector<Peer>& peers, std::vector<float> Fingerprint::* part) {
  std::vector<float> medians;
  for (size_t tensor = 0; tensor < (peers.front().fingerprint->*part).size(); ++tensor) {
    std::vector<float> values;
    values.reserve(peers.size());
    for (const Peer& peer : peers)
      values.push_back(static_cast<float>(peer.scale * (peer.fingerprint->*part).at(tensor)));
    medians.push_back(median_of(std::move(values)));
  }
  const float least = least_share_of_usual * median_of(medians);
  for (float& median : medians) median = std::max(median, least);
  return medians;
}

}  // namespace

Norms::Norms(const std::vector<Peer>& peers, bool of_this_round, bool by_direction)
    : peers_(peers),
      slack_(of_this_round ? round_slack : recent_slack),
      median_{medians_of(peers, &Fingerprint::sizes), medians_of(peers, &Fingerprint::peaks)} {
  if (!of_this_round || !by_direction) return;
  std::vector<double> alignments;
  alignments.reserve(peers.size());
  for (const Peer& peer : peers) alignments.push_back(alignment(peer.task, *peer.fingerprint));
  usual_alignment_ = median_of(std::move(alignments));
}

std::optional<Doubt> Norms::doubt_about(int64_t task, const Fingerprint& delta) const {
  if (median_.size() == 0) return std::nullopt;
  if (std::optional<Doubt> doubt = too_large(delta)) return doubt;
  if (delta.size() < median_.size() / slack_)
    return Doubt{formatted("It has {:.2f} times the usual size.", delta.size() / median_.size())};
  if (usual_alignment_ >= telling_alignment && alignment(task, delta) < usual_alignment_ / 4) {
    return Doubt{formatted("Its cosine with the rest of its round is {:.2f}, and {:.2f} is usual.",
                           alignment(task, delta), usual_alignment_)};
  }
  return std::nullopt;
}

std::optional<Doubt> Norms::too_large(const Fingerprint& delta) const {
  const auto largest_ratio = [](const std::vector<float>& found, const std::vector<float>& usual) {
    double largest = 0;
    for (size_t at = 0; at < found.size(); ++at) {
      if (usual.at(at) > 0) largest = std::max(largest, static_cast<double>(found[at]) / usual[at]);
    }
    return largest;
  };
  const double size = largest_ratio(delta.sizes, median_.sizes);
  const double worst = std::max(size, largest_ratio(delta.peaks, median_.peaks));
  if (worst <= slack_) return std::nullopt;
  return Doubt{formatted("One tensor's {} is {:.0f} times the usual.", size > slack_ ? "norm" : "largest value",
                         size > slack_ ? size : worst),
               1 / worst};
}

// With the sum of all the others.
double Norms::alignment(int64_t task, const Fingerprint& delta) const {
  std::vector<float> sum(delta.sketch.size());
  for (const Peer& peer : peers_) {
    if (peer.task == task) continue;
    for (size_t at = 0; at < sum.size(); ++at) sum[at] += peer.fingerprint->sketch.at(at);
  }
  return cosine_similarity(delta.sketch, sum);
}

}  // namespace lullwork
