#include "core/volunteer/input_fetcher.h"

#include <algorithm>

#include "core/crypto/sha256.h"
#include "core/tensors/update_chain.h"
#include "core/volunteer/project_client.h"

namespace lullwork {

std::vector<ChainLink> updates_towards(const std::string& wanted, const Manifest& manifest,
                                       const std::function<bool(const std::string& hash)>& at_hand) {
  for (const Line& line : manifest.lines) {
    const auto last = std::ranges::find(line.chain, wanted, &ChainLink::to);
    if (last == line.chain.end()) continue;
    int64_t bytes = 0;
    for (auto first = last + 1; first != line.chain.begin();) {
      --first;
      bytes += first->update.bytes;
      if (bytes < line.head.bytes && at_hand(first->from)) return {first, last + 1};
    }
  }
  return {};
}

void InputFetcher::fetch(const BlobRef& blob, const Manifest& manifest) {
  if (is_cached(blob.hash)) return;
  const std::vector<ChainLink> updates =
      updates_towards(blob.hash, manifest, [&](const std::string& hash) { return is_cached(hash); });
  if (updates.empty() || !follow(updates)) download_(blob);
}

bool InputFetcher::is_cached(const std::string& hash) const {
  return cache_.has(hash) && sha256_of_file(cache_.path_of(hash)) == hash;
}

bool InputFetcher::follow(const std::vector<ChainLink>& updates) {
  std::string snapshot = read_file(cache_.path_of(updates.front().from));
  for (const ChainLink& link : updates) {
    if (!is_cached(link.update.hash)) download_(link.update);
    snapshot = apply_update(snapshot, read_file(cache_.path_of(link.update.hash)));
  }
  if (sha256(snapshot) == updates.back().to) {
    cache_.add(snapshot);
    missed_a_hash_ = false;
    return true;
  }
  // Otherwise every round would cost a whole snapshot.
  if (missed_a_hash_) {
    fail<Hopeless>(
        "Twice in a row, the project's updates did not lead to the weights that it published. Either this PC's memory "
        "is faulty or the project is: tell its owner.");
  }
  missed_a_hash_ = true;
  log_("The updates did not lead to the published weights, so the weights are being fetched whole.");
  return false;
}

}  // namespace lullwork
