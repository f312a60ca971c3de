// One project's files on a volunteer's disk, shared by its devices.
//
// Writing each round's weights would wear an SSD out. So the disk keeps one older snapshot and the updates since, and
// the newest weights live in memory for as long as a device holds them. A frozen base stays until the project ends,
// and so do the latest few shards, since a small corpus is read more than once.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>

#include "core/base/files/memory_file.h"
#include "core/base/log.h"
#include "core/jobs/trainer_messages.h"
#include "core/volunteer/cache/mirror_supply.h"

namespace lullwork {

// The updates that lead to `wanted` from the newest snapshot at hand. Empty if there is no such way.
std::vector<ChainLink> updates_towards(const Hash& wanted, const Manifest& manifest,
                                       const std::function<bool(const Hash& hash)>& at_hand);

// The files stay in place for as long as this does.
struct UnitInputs {
  BlobFiles files;
  std::map<Hash, std::shared_ptr<const MemoryFile>> in_memory;
  std::set<Hash> on_disk;
  // True if gathering them met a damaged file, which an earlier sitting of the unit may have read.
  bool met_damage = false;
  // Set when one of the files is later found damaged, and is replaced.
  mutable std::atomic<bool> lost_a_file = false;

  // Hashes the files on disk again. A job may be trusted only if this holds after it has read them.
  bool are_still_sound() const;
};

struct Fetching {
  const Manifest& manifest;
  // Puts a blob from the project's server into the folder, having checked its hash.
  std::function<void(const BlobRef& blob, const BlobFolder& folder)> download;
  // Called now and then while it is busy in other ways.
  std::function<void()> on_progress = [] {};
  Log log = log_nowhere;
  std::stop_token stop;
  // Nothing, where the hub is not to be used.
  std::optional<HubAccess> hub;
  // Likewise.
  std::optional<MirrorAccess> mirrors;
};

// Any thread may call it.
class ProjectCache {
 public:
  explicit ProjectCache(Path folder);

  // Checks the hash of each blob every time, and fetches a damaged one again. It deletes the inputs that nobody holds
  // any more.
  std::shared_ptr<const UnitInputs> gather(const std::vector<BlobRef>& blobs, const Fetching& fetching);
  // Fresh memory takes longer to get than an update takes to apply. While this is held, the next weights go into it.
  std::shared_ptr<const MemoryFile> make_room(int64_t bytes, const std::stop_token& stop);
  // For the end of the project: the frozen bases and the shards go too.
  void drop_inputs();

  // Finished work waits here for its receipt.
  const BlobFolder& results() const { return results_; }
  // A folder, so that what a killed trainer half wrote goes with the unit.
  Path checkpoint_of(int64_t unit) const { return folder_ / "checkpoints" / std::to_string(unit); }
  // For the start: deletes what an earlier process left, but for these units' checkpoints and these results.
  void tidy(const std::set<int64_t>& units, const std::set<Hash>& result_hashes) const;
  int64_t disk_bytes() const;

 private:
  void download(const BlobRef& blob, const Fetching& fetching);
  void gather_one(const BlobRef& blob, const Fetching& fetching, UnitInputs& inputs);
  void gather_base(const BlobRef& blob, const Fetching& fetching);
  std::vector<ChainLink> start_from_hub(const BlobRef& blob, const Fetching& fetching);
  bool follow_updates(const BlobRef& blob, const Fetching& fetching, UnitInputs& inputs);
  std::shared_ptr<const MemoryFile> rebuild(const BlobRef& blob, const std::vector<ChainLink>& updates,
                                            const Fetching& fetching);
  std::shared_ptr<const MemoryFile> apply(const std::vector<ChainLink>& updates, const Fetching& fetching);
  bool keep_way_to(const BlobRef& blob, const Manifest& manifest, UnitInputs& inputs) const;
  std::shared_ptr<const MemoryFile> in_memory(const Hash& hash) const;
  // A damaged file is deleted, and counts as absent.
  bool is_sound(const Hash& hash);
  bool are_sound(const std::vector<ChainLink>& updates);
  void note_if_shard(const BlobRef& blob);
  void collect();

  Path folder_;
  BlobFolder inputs_;
  BlobFolder results_;
  std::timed_mutex mutex_;
  std::vector<std::weak_ptr<const UnitInputs>> held_;
  std::weak_ptr<const MemoryFile> spare_room_;
  bool missed_a_hash_ = false;
  int64_t damaged_files_ = 0;
  HubSupply hub_;
  MirrorSupply mirrors_;
  // Those of the latest manifest.
  std::set<Hash> bases_;
  // The latest first.
  std::vector<BlobRef> recent_shards_;
};

}  // namespace lullwork
