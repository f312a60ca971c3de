// The weights that a project's folder holds: the best, the latest, and those of other rounds.
#include <algorithm>

#include "core/coordinator/health/rebuild.h"
#include "core/methods/catalogue.h"
#include "core/methods/experts/experts.h"
#include "core/owner/project/project_folder.h"
#include "core/tensors/files/safetensors.h"

namespace lullwork {
namespace {

[[noreturn]] void fail_as_not_kept(const std::string& method, int64_t round) {
  fail("The method {} does not keep round {}. lullwork rollback lists the rounds that are kept.", method, round);
}

}  // namespace

std::string ProjectFolder::latest_weights() const {
  const std::vector<Line> lines = Ledger(ledger_file()).listed_lines();
  return lines.empty() ? data_.first_weights : lines.front().head.hash;
}

int64_t ProjectFolder::round_of(const RoundChoice& choice) const {
  const Ledger ledger(ledger_file());
  const int64_t last = ledger.project().progress.round;
  if (const int64_t* const round = std::get_if<int64_t>(&choice)) {
    if (settings_.searches())
      fail<UsageError>("The method {} keeps no earlier rounds. Leave out --round.", settings_.method);
    if (*round > last) fail("The project has no round {}. Its latest is {}.", *round, last);
    return *round;
  }
  // A search's latest weights are its winner so far.
  if (std::holds_alternative<LastRound>(choice) || settings_.searches()) return last;
  return ledger.curve().best().value_or(LossPoint{.round = last}).round;
}

std::vector<std::string> ProjectFolder::parts_at(int64_t round) const {
  if (settings_.searches() || settings_.trains_experts()) return {latest_weights()};
  const Ledger ledger(ledger_file());
  if (round == 0) return {data_.first_weights};
  if (!settings_.sends_gradients()) {
    const std::vector<ChainLink> updates = ledger.updates(ledger.listed_lines().at(0).name);
    if (round > std::ssize(updates)) fail("The project has no round {}. Its latest is {}.", round, updates.size());
    return {updates[round - 1].to};
  }
  // These models may be in several parts or have no updates, so only the rounds that are kept can be had.
  std::vector<std::string> parts =
      find_method(settings_.method)(plan())->weights_at(ledger.project().method_state, round);
  if (parts.empty()) fail_as_not_kept(settings_.method, round);
  return parts;
}

std::vector<ExpertPoint> ProjectFolder::experts_in(const RoundChoice& choice) const {
  const int64_t round = round_of(choice);
  // The experts have moved on since the last round was measured.
  const std::optional<int64_t> saved = std::holds_alternative<LastRound>(choice) ? std::nullopt : std::optional(round);
  std::vector<ExpertPoint> heads = expert_heads(plan(), Ledger(ledger_file()).project().method_state, saved);
  if (heads.empty()) fail_as_not_kept(settings_.method, round);
  return heads;
}

std::string ProjectFolder::snapshot_bytes(const std::string& hash) const {
  const BlobFolder blobs = blobs_in(folder_);
  try {
    return blobs.read_sound(hash);
  } catch (const DamagedBlob&) {
    std::optional<std::string> rebuilt = rebuild_snapshot(Ledger(ledger_file()).updates_leading_to(hash), blobs);
    if (!rebuilt) throw;
    return std::move(*rebuilt);
  }
}

Path ProjectFolder::sound_blob(const std::string& hash) const {
  const BlobFolder blobs = blobs_in(folder_);
  if (!blobs.is_sound(hash)) blobs.add(snapshot_bytes(hash));
  return blobs.path_of(hash);
}

KeptRound ProjectFolder::kept_round(const RoundChoice& choice) const {
  const int64_t round = round_of(choice);
  const std::vector<std::string> parts = parts_at(round);
  try {
    if (parts.size() == 1) return {round, snapshot_bytes(parts.front())};
    TensorSet all;
    for (const std::string& hash : parts) all.merge(decode_safetensors(snapshot_bytes(hash)));
    return {round, encode_safetensors(all)};
  } catch (const DamagedBlob& damage) {
    const Ledger ledger(ledger_file());
    const auto was_deleted = [&](const ChainLink& link) { return !ledger.blobs().is_published(link.update.hash); };
    if (ledger.blobs().is_published(damage.hash()) ||
        std::ranges::none_of(ledger.updates_leading_to(damage.hash()), was_deleted))
      fail("The weights of round {} cannot be rebuilt. {}", round, damage.what());
    fail(
        "Round {} was deleted to keep to server.disk_gb, or because it was damaged. lullwork rollback lists the rounds "
        "that are kept.",
        round);
  }
}

}  // namespace lullwork
