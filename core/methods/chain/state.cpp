#include "core/methods/chain/state.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/methods/common/round_history.h"

namespace lullwork {
namespace {

constexpr int chain_state_version = 1;

}  // namespace

RestorePoint RestorePoint::from_outputs(NamedBlobs outputs) {
  std::erase_if(outputs, [](const auto& entry) { return entry.first.starts_with("update"); });
  return {.blobs = std::move(outputs)};
}

std::vector<Hash> RestorePoint::parts() const {
  std::vector<Hash> all;
  while (const std::optional<Hash> hash = find(part_name("weights", std::ssize(all)))) all.push_back(*hash);
  return all;
}

ModelRef RestorePoint::model(const MethodConfig& config) const {
  const std::vector<Hash> snapshots = parts();
  ModelRef whole = whole_model(config.model, weights(), config.base);
  whole.base.insert(whole.base.end(), snapshots.begin() + 1, snapshots.end());
  return whole;
}

std::optional<Hash> RestorePoint::find(const std::string& name) const {
  return blobs.contains(name) ? std::optional(blobs.at(name)) : std::nullopt;
}

std::vector<Hash> RestorePoint::hashes() const {
  std::vector<Hash> all;
  all.reserve(blobs.size());
  for (const auto& [name, hash] : blobs) all.push_back(hash);
  return all;
}

bool RestorePoint::needs(const Hash& hash) const {
  return std::ranges::any_of(blobs, [&](const auto& blob) { return blob.second == hash; });
}

const RestorePoint& ChainState::best() const {
  const RestorePoint* const earlier = best_measured(kept);
  return earlier != nullptr && earlier->loss < head.loss.value_or(diverged_loss) ? *earlier : head;
}

HeldResults ChainState::results_to_aggregate() const {
  HeldResults undoubted = results;
  std::erase_if(undoubted, [](const auto& entry) { return entry.second.doubted; });
  return undoubted.empty() ? results : undoubted;
}

StateBlobs ChainState::blobs() const {
  StateBlobs all;
  for (const auto& [name, hash] : head.blobs) all.current.insert(hash);
  if (pending) {
    for (const auto& [name, hash] : pending->blobs) all.open.insert(hash);
  }
  for (const std::vector<RestorePoint>* points : {&kept, &undone}) {
    for (const RestorePoint& point : *points) {
      for (const auto& [name, hash] : point.blobs) all.kept.insert(hash);
    }
  }
  return all;
}

std::string encode_chain(const ChainState& chain, const Json& work) {
  Json json = chain;
  json["work"] = work;
  return encode_state(std::move(json), chain_state_version);
}

StoredChain decode_chain(const std::string& text) {
  if (text.empty()) return {};
  Json json = parse_state(text, "state of the method", chain_state_version);
  return {json.get<ChainState>(), std::make_shared<const Json>(std::move(json.at("work")))};
}

}  // namespace lullwork
