#include "core/methods/chain/chain_method.h"

#include <algorithm>

namespace lullwork {

Decision ChainMethod::decide(const std::string& state, const Event& event, double now) const {
  return make_reducer_(config_, decode_chain(state), now)->reduce(event);
}

std::vector<Hash> ChainMethod::weights_at(const std::string& state, int64_t round) const {
  ChainState chain = decode_chain(state).chain;
  chain.kept.push_back(chain.head);
  const auto point = std::ranges::find(chain.kept, round, &RestorePoint::round);
  return point == chain.kept.end() ? std::vector<Hash>() : point->parts();
}

StateBlobs ChainMethod::blobs_in(const std::string& state) const { return decode_chain(state).chain.blobs(); }

}  // namespace lullwork
