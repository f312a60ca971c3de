#include "tests/simulation/invariants.h"

#include <algorithm>

#include "core/coordinator/project_status.h"
#include "core/crypto/sha256.h"
#include "core/tensors/updates/update_chain.h"
#include "core/volunteer/history/history.h"
#include "core/volunteer/home.h"

namespace lullwork {
namespace {

void check_receipts(const Ledger& ledger, const std::vector<std::string>& receipts, const ProjectSetup& setup,
                    Counts& counts) {
  for (const std::string& envelope : receipts) {
    const Receipt receipt = open_receipt(envelope, setup.key.public_key());
    if (ledger.leases().find(receipt.unit).value_or(Lease{}).receipt != envelope)
      fail("The result of unit {} was acknowledged, and the ledger has lost it.", receipt.unit);
    ++counts[receipt.late ? "late results" : "timely results"];
  }
}

// A damaged blob may have been deleted or never read again, so its original content is used here. Anything that was
// computed from a damaged blob would still break the chain.
void check_chain(const Ledger& ledger, const BlobFolder& blobs, const Hash& first_weights,
                 const DiskImage& before_rot) {
  const auto content_of = [&](const Hash& hash) {
    const Path file = blobs.path_of(hash);
    return before_rot.contains(file) ? before_rot.at(file) : read_file(file);
  };
  const Progress progress = ledger.project().read().progress;
  if (!progress.finished) fail("The ledger does not say that the project is finished.");
  const WeightLine line = ledger.lines().all().at(0);
  const std::vector<ChainLink> chain = ledger.lines().updates(line.name);
  if (std::ssize(chain) != progress.rounds) fail("{} rounds have {} updates.", progress.rounds, chain.size());
  std::string weights = content_of(first_weights);
  for (const ChainLink& link : chain) {
    const std::string update = content_of(link.update.hash);
    if (sha256(weights) != link.from || sha256(update) != link.update.hash) fail("The update chain is broken.");
    weights = apply_update(weights, update);
  }
  if (sha256(weights) != line.head.hash || content_of(line.head.hash) != weights)
    fail("The update chain does not lead to the last weights.");
}

// The only copy of a result is the volunteer's, so one that rots before its upload is lost.
bool has_rotted(const Result& result, const Home& home, const DiskImage& before_rot) {
  return std::ranges::any_of(before_rot, [&](const auto& file) {
    return file.first.filename() == result.blobs.at("delta").hash.hex() &&
           file.first.string().starts_with(home.folder().string());
  });
}

// Returns the tokens that the volunteer has earned.
int64_t check_credit(const Ledger& ledger, const Home& home, const PublicKey& project, const DiskImage& before_rot) {
  const std::string name = home.folder().filename().string();
  const History history(home.history_file());
  int64_t earned = 0;
  std::set<int64_t> units;
  for (const HistoryEntry& entry : history.entries()) {
    if (!entry.result.empty() && entry.receipt.empty() &&
        !has_rotted(open_result(entry.result, project).message, home, before_rot))
      fail("{} finished unit {}, and never got a receipt. {}", name, entry.unit, entry.reason);
    if (entry.outcome != UnitOutcome::accepted) continue;
    if (!units.insert(entry.unit).second) fail("{} has unit {} twice.", name, entry.unit);
    earned += entry.tokens;
  }
  const std::vector<VolunteerRecord> found =
      ledger.volunteers().with_key_prefix(home.existing_identity().public_key().hex(), 1);
  const VolunteerRecord record = found.empty() ? VolunteerRecord{.standing = Standing::probation} : found.front();
  if (record.standing != Standing::probation && record.standing != Standing::trusted)
    fail("{} is {}.", name, record.standing);
  if (record.earned_tokens != earned || history.earned_tokens() != earned) {
    fail("{}'s units earned {} tokens. The server credits {}, and its history sums {}.", name, earned,
         record.earned_tokens, history.earned_tokens());
  }
  return earned;
}

}  // namespace

void check_invariants(const Fixture& fixture, int volunteers, const std::vector<std::string>& receipts,
                      const DiskImage& before_rot, Counts& counts) {
  const ProjectSetup& setup = fixture.setup(true);
  Ledger ledger(setup.ledger);
  check_receipts(ledger, receipts, setup, counts);
  check_chain(ledger, setup.blobs, fixture.first_weights(), before_rot);
  int64_t earned = 0;
  for (int number = 0; number < volunteers; ++number)
    earned += check_credit(ledger, Home(fixture.home(number)), setup.key_chain.name(), before_rot);
  const ProjectStatus status = read_status(ledger, setup.description, setup.workload);
  if (status.credited_tokens != earned)
    fail("The project has credited {} tokens, and its volunteers have {}.", status.credited_tokens, earned);
  if (earned < status.tokens) fail("The model has {} tokens, and only {} were credited.", status.tokens, earned);
}

}  // namespace lullwork
