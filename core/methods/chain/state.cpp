#include "core/methods/chain/state.h"

#include "core/methods/state_json.h"

namespace lullwork {

constexpr int version = 1;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RestorePoint, round, steps_done, folded_tokens, blobs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Candidate, deltas, blobs, loss, single_losses)
// But for the two members that may be absent.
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

std::string encode_chain(const ChainState& chain, const Json& work) {
  Json json = chain;
  json.update({{"version", version}, {"candidate", chain.candidate}, {"trial_loss", chain.trial_loss}, {"work", work}});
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
  return stored;
}

}  // namespace lullwork
