// A PeerBaseline says what norms and direction an honest delta should have, going by other volunteers' deltas.
#pragma once

#include "core/coordinator/trust/checked_result.h"

namespace lullwork {

struct Peer {
  int64_t task = 0;
  const Fingerprint* fingerprint = nullptr;
  // Multiplying the peer's norms by this gives those expected of the delta that is being screened.
  double scale = 1;
};

class PeerBaseline {
 public:
  // There must be a peer. Peers of the delta's own round give tighter limits than those of recent rounds, and only they
  // can show the direction.
  PeerBaseline(const std::vector<Peer>& peers, bool of_this_round, bool by_direction);

  // The doubt is not raised if the delta looks like its peers.
  Doubt doubt_about(int64_t task, const Fingerprint& delta) const;

 private:
  Doubt doubt_if_too_large(const Fingerprint& delta) const;
  // Returns the delta's cosine similarity with the sum of the peers of all other tasks.
  double cosine_with_others(int64_t task, const Fingerprint& delta) const;
  std::vector<double> cosines_of_peers() const;

  // These are the peers that show the round's direction.
  std::vector<Peer> peers_;
  double max_ratio_;
  Fingerprint median_;
  double median_cosine_ = 0;
};

}  // namespace lullwork
