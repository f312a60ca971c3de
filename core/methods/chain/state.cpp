#include "core/methods/chain/state.h"

#include <nlohmann/json.hpp>
#include <ranges>

#include "core/methods/common/state_json.h"

namespace lullwork {

constexpr int version = 1;

// NOLINTBEGIN(misc-use-internal-linkage): the JSON library finds these two by their argument's namespace.
void to_json(Json& json, const RestorePoint& point) {
  json = {{"round", point.round},
          {"steps_done", point.steps_done},
          {"folded_tokens", point.folded_tokens},
          {"blobs", point.blobs},
          {"loss", point.loss}};
}

void from_json(const Json& json, RestorePoint& point) {
  point = {json.at("round"), json.at("steps_done"), json.at("folded_tokens"), json.at("blobs"),
           optional_at<double>(json, "loss")};
}
// NOLINTEND(misc-use-internal-linkage)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Candidate, deltas, blobs, loss, single_losses)
// The members that may be absent are converted below.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ChainState, head, kept, target_tokens, deltas, searched, trial_rows, trial_changes,
                                   last_job_done, next_sample)

std::vector<std::string> RestorePoint::parts() const {
  std::vector<std::string> all;
  while (const std::optional<std::string> hash = find(part_name("weights", std::ssize(all)))) all.push_back(*hash);
  return all;
}

std::optional<std::string> RestorePoint::find(const std::string& name) const {
  return blobs.contains(name) ? std::optional(blobs.at(name)) : std::nullopt;
}

const RestorePoint& ChainState::best() const {
  const RestorePoint* found = &head;
  for (const RestorePoint& point : kept | std::views::reverse) {
    if (point.loss.value_or(ruined_loss) < found->loss.value_or(ruined_loss)) found = &point;
  }
  return *found;
}

StateBlobs ChainState::blobs() const {
  StateBlobs all;
  for (const auto& [name, hash] : head.blobs) all.current.insert(hash);
  if (candidate) {
    for (const auto& [name, hash] : candidate->blobs) all.open.insert(hash);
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
  json.update({{"version", version},
               {"candidate", chain.candidate},
               {"trial_loss", chain.trial_loss},
               {"undone", chain.undone},
               {"next_measurement", chain.next_measurement},
               {"work", work}});
  return to_text(json);
}

StoredChain decode_chain(const std::string& text) {
  if (text.empty()) return {};
  constexpr std::string_view what = "state of the method";
  Json json = parse_json_object(text, what);
  require_version(what, integer_field(json, "version"), version);
  StoredChain stored{json.get<ChainState>(), std::move(json.at("work"))};
  stored.chain.candidate = optional_at<Candidate>(json, "candidate");
  stored.chain.trial_loss = optional_at<double>(json, "trial_loss");
  stored.chain.undone = json.value("undone", std::vector<RestorePoint>());
  stored.chain.next_measurement = json.value("next_measurement", 0.0);
  return stored;
}

}  // namespace lullwork
