// The weights that a project's folder holds: the latest, and those of earlier rounds.
#include "core/crypto/sha256.h"
#include "core/methods/catalogue.h"
#include "core/methods/experts/experts.h"
#include "core/owner/project_folder.h"
#include "core/tensors/safetensors.h"
#include "core/tensors/update_chain.h"

namespace lullwork {

std::string ProjectFolder::latest_weights() const {
  const std::vector<Line> lines = Ledger(ledger_file()).listed_lines();
  return lines.empty() ? data_.first_weights : lines.front().head.hash;
}

std::vector<std::string> ProjectFolder::latest_parts() const {
  const ProjectRecord record = Ledger(ledger_file()).project();
  const std::vector<std::string> parts =
      find_method(settings_.method)(plan())->weights_at(record.method_state, record.progress.round);
  return parts.size() > 1 ? parts : std::vector{latest_weights()};
}

// For a project whose model is in several parts, or has no updates. Only the rounds that it keeps can be had.
KeptRound ProjectFolder::stored_round(const ProjectRecord& record, std::optional<int64_t> round) const {
  const int64_t wanted = round.value_or(record.progress.round);
  if (wanted > record.progress.round)
    fail("The project has no round {}. Its latest is {}.", wanted, record.progress.round);
  if (wanted == 0) return {0, read_file(sound_blob(data_.first_weights))};
  const std::vector<std::string> parts = find_method(settings_.method)(plan())->weights_at(record.method_state, wanted);
  if (parts.empty())
    fail("The method {} does not keep round {}. lullwork rollback lists the rounds that are kept.", settings_.method,
         wanted);
  TensorSet all;
  for (const std::string& hash : parts) all.merge(read_safetensors(sound_blob(hash)));
  return {wanted, encode_safetensors(all)};
}

std::vector<std::string> ProjectFolder::latest_experts() const {
  return expert_heads(plan(), Ledger(ledger_file()).project().method_state);
}

Path ProjectFolder::sound_blob(const std::string& hash) const {
  Path file = blobs_in(folder_).path_of(hash);
  if (!blobs_in(folder_).is_sound(hash)) {
    fail("The weights in {} are missing or damaged. Restore them from a backup.", file.string());
  }
  return file;
}

KeptRound ProjectFolder::kept_round(std::optional<int64_t> round) const {
  const Ledger ledger(ledger_file());
  if (settings_.searches() || settings_.trains_experts()) {
    if (round) fail<UsageError>("The method {} keeps no earlier rounds. Leave out --round.", settings_.method);
    return {ledger.project().progress.round, read_file(sound_blob(latest_weights()))};
  }
  if (settings_.sends_gradients()) return stored_round(ledger.project(), round);
  const std::vector<Line> lines = ledger.listed_lines();
  std::vector<ChainLink> updates = lines.empty() ? std::vector<ChainLink>() : ledger.updates(lines.front().name);
  KeptRound kept{round.value_or(std::ssize(updates))};
  if (kept.round > std::ssize(updates))
    fail("The project has no round {}. Its latest is {}.", kept.round, updates.size());
  updates.resize(kept.round);
  const std::string wanted = updates.empty() ? data_.first_weights : updates.back().to;
  // From the nearest round before it whose weights are there and sound.
  auto first = updates.end();
  for (; first != updates.begin() && !blobs_in(folder_).is_sound(std::prev(first)->to); --first) {
    if (!ledger.blobs().is_published(std::prev(first)->update.hash))
      fail("Round {} was deleted to keep to server.disk_gb. lullwork rollback lists the rounds that are kept.",
           kept.round);
  }
  kept.snapshot = read_file(sound_blob(first == updates.begin() ? data_.first_weights : std::prev(first)->to));
  for (; first != updates.end(); ++first)
    kept.snapshot = apply_update(std::move(kept.snapshot), read_file(sound_blob(first->update.hash)));
  if (sha256(kept.snapshot) != wanted)
    fail("The updates do not lead to the weights of round {}. Restore the project from a backup.", kept.round);
  return kept;
}

}  // namespace lullwork
