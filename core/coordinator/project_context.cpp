#include "core/coordinator/project_context.h"

#include <algorithm>

namespace lullwork {
namespace {

// Hashing a larger blob would hold the coordinator's lock too long. Every blob is checked before it is sent anyway.
constexpr int64_t max_bytes_hashed_under_lock = 8 << 20;

}  // namespace

bool ProjectContext::is_trusted(const PublicKey& volunteer) const {
  return !setup.trust.checks || ledger.volunteers().reputation_of(volunteer).standing == Standing::trusted;
}

std::set<PublicKey> ProjectContext::volunteers_online() const {
  std::set<PublicKey> online = devices.idle_volunteers();
  for (const PublicKey& volunteer : ledger.leases().active_volunteers()) online.insert(volunteer);
  return online;
}

bool ProjectContext::has_inputs_of(const Job& job) const {
  return std::ranges::all_of(input_blobs(job), [&](const Hash& hash) { return setup.blobs.has(hash); });
}

// A unit states the sizes of its inputs, and a volunteer refuses a project that states a wrong one.
BlobRef ProjectContext::publish_blob(const Hash& hash) {
  const Path file = setup.blobs.path_of(hash);
  BlobRef blob{hash, size_or_zero(file)};
  const std::optional<int64_t> known_size = ledger.blobs().published_size(hash);
  if (blob.bytes == 0 || blob.bytes != known_size.value_or(blob.bytes)) throw DamagedBlob(file);
  if (known_size) return blob;
  if (blob.bytes <= max_bytes_hashed_under_lock) setup.blobs.require_intact({hash});
  ledger.blobs().publish(blob);
  return blob;
}

// A blob is stored before the ledger hears of it, and an older one with the same content may be deleted in between.
BlobRef ProjectContext::require_stored(const Hash& hash) const {
  if (!setup.blobs.has(hash)) fail("The blob {} was deleted just as it arrived.", hash);
  return {hash, size_or_zero(setup.blobs.path_of(hash))};
}

}  // namespace lullwork
