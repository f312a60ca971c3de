// The cheap checks on a delta as it arrives. They raise doubts, and never convict: only a replay does.
#pragma once

#include <optional>

#include "core/tensors/updates/fingerprint.h"

namespace lullwork {

// With fewer results than this, a round has no median worth the name.
constexpr size_t least_peers = 3;

struct Doubt {
  std::string reason;
  // What would bring the delta within bounds.
  double scale = 1;
  // It rests on other deltas, so it may go as more come in.
  bool by_norms = false;
};

// A delta that others are held against.
struct Peer {
  int64_t task = 0;
  const Fingerprint* fingerprint = nullptr;
  // Its sizes times this are what is expected now.
  double scale = 1;
};

// What the deltas of a round should look like.
class Norms {
 public:
  // From the round's own deltas, which may also show the direction. Otherwise from those of recent rounds.
  Norms(const std::vector<Peer>& peers, bool of_this_round, bool by_direction);

  std::optional<Doubt> doubt_about(int64_t task, const Fingerprint& delta) const;

 private:
  std::optional<Doubt> too_large(const Fingerprint& delta) const;
  double alignment(int64_t task, const Fingerprint& delta) const;

  std::vector<Peer> peers_;
  double slack_;
  Fingerprint median_;
  double usual_alignment_ = 0;
};

}  // namespace lullwork
