#include "core/volunteer/cache/project_cache.h"

#include <algorithm>
#include <list>
#include <utility>

#include "core/base/clock.h"
#include "core/base/files/mapped_file.h"
#include "core/base/text/translation.h"
#include "core/crypto/sha256.h"
#include "core/tensors/files/shard.h"
#include "core/tensors/updates/update_chain.h"
#include "core/volunteer/projects/project_client.h"

namespace lullwork {
namespace {
namespace fs = std::filesystem;

constexpr int64_t recent_shard_bytes = 2 * max_shard_bytes;
// A disk that keeps damaging files must not cause downloads without end. The check after the unit catches the rest.
constexpr int most_passes = 4;

void carry_on(const Fetching& fetching) {
  if (fetching.stop.stop_requested()) throw Stopped();
  fetching.on_progress();
}

std::set<std::string> bases_of(const Manifest& manifest) {
  std::set<std::string> hashes;
  for (const Line& line : manifest.lines) {
    for (const BlobRef& blob : line.base) hashes.insert(blob.hash);
  }
  if (!manifest.hub) return hashes;
  for (const HubSource::File& file : manifest.hub->files) {
    // A file that Lullwork exported is a snapshot as it stands, and training leaves it behind.
    if (file.blob.hash != manifest.hub->snapshot) hashes.insert(file.blob.hash);
  }
  return hashes;
}

}  // namespace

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

bool UnitInputs::are_still_sound() const {
  const auto is_sound = [&](const auto& entry) {
    const auto& [hash, file] = entry;
    return in_memory.contains(hash) || (fs::exists(file) && sha256_of_file(file) == hash);
  };
  return std::ranges::all_of(files, is_sound) && !lost_a_file;
}

ProjectCache::ProjectCache(Path folder)
    : folder_(std::move(folder)), inputs_(folder_ / "inputs"), results_(folder_ / "results") {
  make_folder(checkpoint_of(0).parent_path());
}

std::shared_ptr<const UnitInputs> ProjectCache::gather(const std::vector<BlobRef>& blobs, const Fetching& fetching) {
  // One device fetches, and the next finds it all there.
  std::unique_lock lock(mutex_, std::defer_lock);
  while (!lock.try_lock_for(std::chrono::milliseconds(50))) carry_on(fetching);
  bases_ = bases_of(fetching.manifest);
  const auto inputs = std::make_shared<UnitInputs>();
  const int64_t damaged_before = damaged_files_;
  // A download takes long, so what was checked before it is checked again. The blobs at hand come last for that reason.
  std::vector<BlobRef> unchecked = blobs;
  std::ranges::stable_partition(unchecked, [&](const BlobRef& blob) { return !inputs_.has(blob.hash); });
  std::vector<BlobRef> checked;
  for (int pass = 0; pass < most_passes && !unchecked.empty(); ++pass) {
    for (const BlobRef& blob : std::exchange(unchecked, {})) {
      carry_on(fetching);
      const bool was_at_hand = inputs_.has(blob.hash);
      const int64_t damaged_so_far = damaged_files_;
      gather_one(blob, fetching, *inputs);
      if (!was_at_hand || damaged_files_ > damaged_so_far)
        std::ranges::copy(std::exchange(checked, {}), std::back_inserter(unchecked));
      if (inputs->in_memory.contains(blob.hash)) continue;
      note_if_shard(blob);
      checked.push_back(blob);
    }
  }
  inputs->met_damage = damaged_files_ > damaged_before;
  held_.emplace_back(inputs);
  collect();
  return inputs;
}

void ProjectCache::download(const BlobRef& blob, const Fetching& fetching) {
  if (!fetching.mirrors || !mirrors_.fetch(blob, fetching.manifest, *fetching.mirrors, inputs_))
    fetching.download(blob, inputs_);
}

void ProjectCache::gather_one(const BlobRef& blob, const Fetching& fetching, UnitInputs& inputs) {
  if (bases_.contains(blob.hash)) {
    gather_base(blob, fetching);
    inputs.on_disk.insert(blob.hash);
  } else if (const std::shared_ptr<const MemoryFile> file = in_memory(blob.hash);
             file && describe_file(file->path()) == blob) {
    inputs.in_memory[blob.hash] = file;
    if (!keep_way_to(blob, fetching.manifest, inputs)) inputs.on_disk.insert(blob.hash);
  } else if (is_sound(blob.hash)) {
    inputs.on_disk.insert(blob.hash);
  } else if (!follow_updates(blob, fetching, inputs)) {
    download(blob, fetching);
    inputs.on_disk.insert(blob.hash);
  }
  const auto kept = inputs.in_memory.find(blob.hash);
  inputs.files[blob.hash] = kept == inputs.in_memory.end() ? inputs_.path_of(blob.hash) : kept->second->path();
}

void ProjectCache::gather_base(const BlobRef& blob, const Fetching& fetching) {
  if (!is_sound(blob.hash) && !(fetching.hub && hub_.fetch_file(blob, fetching.manifest, *fetching.hub, inputs_)))
    download(blob, fetching);
}

// Puts the hub's snapshot on disk, if it is the blob or leads to it. Returns the updates from there.
std::vector<ChainLink> ProjectCache::start_from_hub(const BlobRef& blob, const Fetching& fetching) {
  const std::string first = fetching.manifest.hub ? fetching.manifest.hub->snapshot.value_or("") : "";
  std::vector<ChainLink> updates =
      updates_towards(blob.hash, fetching.manifest, [&](const std::string& hash) { return hash == first; });
  const bool useful = blob.hash == first || !updates.empty();
  if (!useful || !fetching.hub || !hub_.fetch_snapshot(blob.bytes, fetching.manifest, *fetching.hub, inputs_))
    return {};
  return updates;
}

bool ProjectCache::follow_updates(const BlobRef& blob, const Fetching& fetching, UnitInputs& inputs) {
  std::vector<ChainLink> updates = updates_towards(
      blob.hash, fetching.manifest, [&](const std::string& hash) { return in_memory(hash) || is_sound(hash); });
  if (updates.empty()) updates = start_from_hub(blob, fetching);
  if (inputs_.has(blob.hash)) {
    inputs.on_disk.insert(blob.hash);
    return true;
  }
  const std::shared_ptr<const MemoryFile> snapshot = updates.empty() ? nullptr : rebuild(blob, updates, fetching);
  if (!snapshot) return false;
  if (keep_way_to(blob, fetching.manifest, inputs)) {
    inputs.in_memory[blob.hash] = snapshot;
  } else {
    inputs.on_disk.insert(inputs_.add(MappedFile(snapshot->path()).bytes()).hash);
  }
  return true;
}

// Null if the weights must be fetched whole.
std::shared_ptr<const MemoryFile> ProjectCache::rebuild(const BlobRef& blob, const std::vector<ChainLink>& updates,
                                                        const Fetching& fetching) {
  for (const ChainLink& link : updates) {
    if (!is_sound(link.update.hash)) download(link.update, fetching);
  }
  std::shared_ptr<const MemoryFile> snapshot;
  try {
    snapshot = apply(updates, fetching);
  } catch (const Error&) {
    if (are_sound(updates)) throw;
  }
  if (!snapshot) return nullptr;
  // The bounds on a unit go by the sizes that it states.
  if (describe_file(snapshot->path()) == blob) {
    missed_a_hash_ = false;
    return snapshot;
  }
  // A file that was damaged after its check says nothing against the project.
  if (!are_sound(updates)) return nullptr;
  // Otherwise every round would cost a whole snapshot.
  missed_a_hash_ = !missed_a_hash_;
  if (!missed_a_hash_) {
    throw FatalProjectError(translate("work",
                             "Twice in a row, the project's updates did not lead to the weights that it published. "
                             "Either this PC's memory is faulty or the project is: tell its owner.")
                       .text());
  }
  fetching.log("The updates did not lead to the published weights, so the weights are being fetched whole.");
  return nullptr;
}

// Null if the first snapshot has left memory meanwhile, and is not on disk.
std::shared_ptr<const MemoryFile> ProjectCache::apply(const std::vector<ChainLink>& updates, const Fetching& fetching) {
  const std::string& first = updates.front().from;
  const std::shared_ptr<const MemoryFile> file = in_memory(first);
  if (!file && !inputs_.has(first)) return nullptr;
  std::list<MappedFile> mapped;
  std::vector<std::string_view> coded;
  coded.reserve(updates.size());
  for (const ChainLink& link : updates) coded.push_back(mapped.emplace_back(inputs_.path_of(link.update.hash)).bytes());
  const MappedFile before(file ? file->path() : inputs_.path_of(first));
  std::shared_ptr<const MemoryFile> after = std::exchange(spare_room_, {}).lock();
  if (!after || size_or_zero(after->path()) != std::ssize(before.bytes())) after = std::make_shared<MemoryFile>("");
  write_updated(before.bytes(), coded, [&](int64_t offset, std::string_view bytes) {
    carry_on(fetching);
    write_into_file(after->path(), offset, bytes);
  });
  return after;
}

std::shared_ptr<const MemoryFile> ProjectCache::make_room(int64_t bytes, const std::stop_token& stop) {
  // Another device is still fetching.
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return nullptr;
  if (std::shared_ptr<const MemoryFile> made = spare_room_.lock()) return made;
  const auto room = std::make_shared<const MemoryFile>("");
  const std::string zeros(1 << 20, '\0');
  for (int64_t done = 0; done < bytes; done += std::ssize(zeros)) {
    if (stop.stop_requested()) throw Stopped();
    write_into_file(room->path(), done, std::string_view(zeros).substr(0, bytes - done));
  }
  spare_room_ = room;
  return room;
}

// False when it is time to save a newer snapshot: a manifest's chain reaches back only a snapshot's worth of bytes,
// and half of that is left for the rounds that pass while the PC is in use.
bool ProjectCache::keep_way_to(const BlobRef& blob, const Manifest& manifest, UnitInputs& inputs) const {
  const std::vector<ChainLink> way =
      updates_towards(blob.hash, manifest, [&](const std::string& hash) { return inputs_.has(hash); });
  int64_t bytes = 0;
  for (const ChainLink& link : way) bytes += link.update.bytes;
  if (way.empty() || bytes > blob.bytes / 2) return false;
  inputs.on_disk.insert(way.front().from);
  for (const ChainLink& link : way) inputs.on_disk.insert(link.update.hash);
  return true;
}

std::shared_ptr<const MemoryFile> ProjectCache::in_memory(const std::string& hash) const {
  for (const std::weak_ptr<const UnitInputs>& holder : held_) {
    const std::shared_ptr<const UnitInputs> inputs = holder.lock();
    if (inputs && inputs->in_memory.contains(hash)) return inputs->in_memory.at(hash);
  }
  return nullptr;
}

bool ProjectCache::is_sound(const std::string& hash) {
  if (inputs_.is_sound(hash)) return true;
  if (!inputs_.has(hash)) return false;
  ++damaged_files_;
  for (const std::weak_ptr<const UnitInputs>& holder : held_) {
    const std::shared_ptr<const UnitInputs> inputs = holder.lock();
    if (inputs && inputs->files.contains(hash)) inputs->lost_a_file = true;
  }
  inputs_.remove(hash);
  return false;
}

// The updates, and the snapshot that they start from.
bool ProjectCache::are_sound(const std::vector<ChainLink>& updates) {
  const std::string& first = updates.front().from;
  const std::shared_ptr<const MemoryFile> file = in_memory(first);
  return (file ? sha256_of_file(file->path()) == first : is_sound(first)) &&
         std::ranges::all_of(updates, [&](const ChainLink& link) { return is_sound(link.update.hash); });
}

void ProjectCache::note_if_shard(const BlobRef& blob) {
  if (blob.bytes > max_shard_bytes || !begins_like_shard(MappedFile(inputs_.path_of(blob.hash)).bytes())) return;
  std::erase(recent_shards_, blob);
  recent_shards_.insert(recent_shards_.begin(), blob);
  int64_t bytes = 0;
  const auto is_too_old = [&](const BlobRef& shard) { return (bytes += shard.bytes) > recent_shard_bytes; };
  recent_shards_.erase(std::ranges::find_if(recent_shards_, is_too_old), recent_shards_.end());
}

void ProjectCache::collect() {
  std::erase_if(held_, [](const std::weak_ptr<const UnitInputs>& holder) { return holder.expired(); });
  std::set<std::string> needed = bases_;
  for (const BlobRef& shard : recent_shards_) needed.insert(shard.hash);
  for (const std::weak_ptr<const UnitInputs>& holder : held_) {
    if (const auto inputs = holder.lock()) needed.insert(inputs->on_disk.begin(), inputs->on_disk.end());
  }
  inputs_.keep_only(needed);
}

void ProjectCache::drop_inputs() {
  // A device that is still fetching comes here in its turn.
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  bases_.clear();
  recent_shards_.clear();
  collect();
  inputs_.clear_incoming();
}

void ProjectCache::tidy(const std::set<int64_t>& units, const std::set<std::string>& result_hashes) const {
  results_.clear_incoming();
  results_.keep_only(result_hashes);
  for (const Path& file : fs::directory_iterator(checkpoint_of(0).parent_path())) {
    if (std::ranges::none_of(units, [&](int64_t unit) { return file == checkpoint_of(unit); })) fs::remove_all(file);
  }
}

int64_t ProjectCache::disk_bytes() const {
  // Files come and go meanwhile.
  std::error_code error;
  int64_t bytes = 0;
  for (fs::recursive_directory_iterator at(folder_, error), end; !error && at != end; at.increment(error))
    bytes += size_or_zero(*at);
  return bytes;
}

}  // namespace lullwork
