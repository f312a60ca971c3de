// A ProjectCache keeps one project's files on a volunteer's disk, where all of the PC's devices share them.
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
#include "core/volunteer/cache/hub_downloader.h"
#include "core/volunteer/cache/mirror_downloader.h"
#include "core/volunteer/cache/piece_downloader.h"
#include "core/volunteer/cache/snapshot_computer.h"

namespace lullwork {

// Returns the updates that lead to `wanted` from the newest available snapshot. The list is empty if there are none.
std::vector<ChainLink> updates_towards(const Hash& wanted, const Manifest& manifest,
                                       const std::function<bool(const Hash& hash)>& is_available);

// The cache keeps a unit's input files for as long as their UnitInputs exists.
struct UnitInputs {
  BlobFiles files;
  std::map<Hash, std::shared_ptr<const MemoryFile>> in_memory;
  std::set<Hash> on_disk;
  // True if a damaged file was found during the fetch. An earlier attempt at the unit may have read that file.
  bool met_damage = false;
  // This is set if one of the files is later found damaged, and is replaced.
  mutable std::atomic<bool> lost_a_file = false;

  // Hashes the files on disk again. A job's output may be trusted only if this is true after the job has read them.
  bool are_still_intact() const;
};

// A FetchContext says where missing blobs come from, and who is told of the progress.
struct FetchContext {
  const Manifest& manifest;
  // This downloads a blob from the project's server into the folder, and checks its hash.
  std::function<void(const BlobRef& blob, const BlobFolder& folder)> download;
  // The cache calls this regularly while it is busy with anything but a download.
  std::function<void()> on_progress = [] {};
  Log log = log_nowhere;
  std::stop_token stop;
  // The hub and the mirrors are used only if these are set.
  std::optional<WebAccess> hub;
  std::optional<MirrorAccess> mirrors;
  // Drafts and peers are used only if this is set. Its progress goes to `on_bytes`.
  std::optional<PieceAccess> pieces;
  std::function<void(int64_t done, int64_t bytes)> on_bytes = [](int64_t, int64_t) {};
  // This is VolunteerEdges::compute_snapshot.
  SnapshotComputer compute_snapshot;
};

// Any thread may use a ProjectCache.
class ProjectCache {
 public:
  explicit ProjectCache(Path folder);

  // Checks the hash of each blob every time, and fetches a damaged one again. It also deletes the inputs that nobody
  // holds any more.
  std::shared_ptr<const UnitInputs> fetch(const std::vector<BlobRef>& blobs, const FetchContext& context);
  // Allocating fresh memory takes longer than applying an update. While the result is held, the next weights go into
  // it.
  std::shared_ptr<const MemoryFile> preallocate(int64_t bytes, const std::stop_token& stop);
  // Deletes all inputs that nobody holds, including the frozen bases and the recent shards.
  void drop_inputs();
  // Each file in this folder is named by its hash.
  static Path inputs_in(const Path& folder) { return folder / "inputs"; }

  PieceDownloader& pieces() { return pieces_; }
  // Finished results wait in this folder for their receipts.
  const BlobFolder& results() const { return results_; }
  // Each unit's checkpoint has a folder of its own, so that what a killed trainer half wrote is deleted with the unit.
  Path checkpoint_of(int64_t unit) const { return folder_ / "checkpoints" / std::to_string(unit); }
  // Deletes the checkpoints and results that an earlier process left, except those named here. Call it at the start.
  void clean_up(const std::set<int64_t>& units, const std::set<Hash>& result_hashes) const;
  int64_t disk_bytes() const;

 private:
  void download(const BlobRef& blob, const FetchContext& context);
  void fetch_one(const BlobRef& blob, const FetchContext& context, UnitInputs& inputs);
  void fetch_base(const BlobRef& blob, const FetchContext& context);
  std::vector<ChainLink> start_from_first_weights(const BlobRef& blob, const FetchContext& context);
  bool draw_first_weights(const RandomStart& start, const FetchContext& context);
  bool follow_updates(const BlobRef& blob, const FetchContext& context, UnitInputs& inputs);
  std::shared_ptr<const MemoryFile> rebuild(const BlobRef& blob, const std::vector<ChainLink>& updates,
                                            const FetchContext& context);
  std::shared_ptr<const MemoryFile> apply_and_check(const BlobRef& blob, const std::vector<ChainLink>& updates,
                                                    const FetchContext& context);
  std::shared_ptr<const MemoryFile> apply(const std::vector<ChainLink>& updates, const FetchContext& context);
  bool retain_chain_to(const BlobRef& blob, const Manifest& manifest, UnitInputs& inputs) const;
  std::shared_ptr<const MemoryFile> in_memory(const Hash& hash) const;
  // A damaged file is deleted, and counts as absent.
  bool is_intact(const Hash& hash);
  bool are_intact(const std::vector<ChainLink>& updates);
  void remember_if_shard(const BlobRef& blob);
  void collect_garbage();

  Path folder_;
  BlobFolder inputs_;
  BlobFolder results_;
  std::timed_mutex mutex_;
  std::vector<std::weak_ptr<const UnitInputs>> held_;
  std::weak_ptr<const MemoryFile> preallocated_;
  bool last_rebuild_mismatched_ = false;
  int64_t damaged_files_ = 0;
  HubDownloader hub_;
  MirrorDownloader mirrors_;
  PieceDownloader pieces_{inputs_};
  bool drawing_failed_ = false;
  // These are the frozen bases of the latest manifest.
  std::set<Hash> bases_;
  // The most recently used shard comes first.
  std::vector<BlobRef> recent_shards_;
};

}  // namespace lullwork
