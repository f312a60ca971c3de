#include "core/volunteer/cache/project_cache.h"

#include <algorithm>
#include <list>
#include <utility>

#include "core/architecture/model_weights.h"
#include "core/base/clock.h"
#include "core/base/files/mapped_file.h"
#include "core/base/text/translation.h"
#include "core/crypto/sha256.h"
#include "core/tensors/files/safetensors.h"
#include "core/tensors/files/shard.h"
#include "core/tensors/updates/update_chain.h"
#include "core/volunteer/projects/project_errors.h"

namespace lullwork {
namespace {
namespace fs = std::filesystem;

constexpr int64_t recent_shard_bytes = 2 * max_shard_bytes;
// A disk that keeps damaging files must not cause downloads without end. The check after the unit catches the rest.
constexpr int max_fetch_passes = 4;

// Reports that the fetch is still busy, and throws Stopped if it should end.
void check_in(const FetchContext& context) {
  if (context.stop.stop_requested()) throw Stopped();
  context.on_progress();
}

std::set<Hash> bases_of(const Manifest& manifest) {
  std::set<Hash> hashes;
  for (const WeightLine& line : manifest.lines) {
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

std::vector<ChainLink> updates_towards(const Hash& wanted, const Manifest& manifest,
                                       const std::function<bool(const Hash& hash)>& is_available) {
  for (const WeightLine& line : manifest.lines) {
    const auto last = std::ranges::find(line.chain, wanted, &ChainLink::to);
    if (last == line.chain.end()) continue;
    int64_t bytes = 0;
    for (auto first = last + 1; first != line.chain.begin();) {
      --first;
      bytes += first->update.bytes;
      if (bytes < line.head.bytes && is_available(first->from)) return {first, last + 1};
    }
  }
  return {};
}

bool UnitInputs::are_still_intact() const {
  const auto is_intact = [&](const auto& entry) {
    const auto& [hash, file] = entry;
    return in_memory.contains(hash) || (fs::exists(file) && sha256_of_file(file) == hash);
  };
  return std::ranges::all_of(files, is_intact) && !lost_a_file;
}

ProjectCache::ProjectCache(Path folder)
    : folder_(std::move(folder)), inputs_(inputs_in(folder_)), results_(folder_ / "results") {
  make_folder(checkpoint_of(0).parent_path());
}

std::shared_ptr<const UnitInputs> ProjectCache::fetch(const std::vector<BlobRef>& blobs, const FetchContext& context) {
  // Only one device fetches at a time, so the next one finds the blobs in the cache.
  std::unique_lock lock(mutex_, std::defer_lock);
  while (!lock.try_lock_for(std::chrono::milliseconds(50))) check_in(context);
  bases_ = bases_of(context.manifest);
  const auto inputs = std::make_shared<UnitInputs>();
  const int64_t damaged_before = damaged_files_;
  // A download takes long, so what was checked before it is checked again. The cached blobs come last for that reason.
  std::vector<BlobRef> unchecked = blobs;
  std::ranges::stable_partition(unchecked, [&](const BlobRef& blob) { return !inputs_.has(blob.hash); });
  std::vector<BlobRef> checked;
  for (int pass = 0; pass < max_fetch_passes && !unchecked.empty(); ++pass) {
    for (const BlobRef& blob : std::exchange(unchecked, {})) {
      check_in(context);
      const bool was_cached = inputs_.has(blob.hash);
      const int64_t damaged_so_far = damaged_files_;
      fetch_one(blob, context, *inputs);
      if (!was_cached || damaged_files_ > damaged_so_far)
        std::ranges::copy(std::exchange(checked, {}), std::back_inserter(unchecked));
      if (inputs->in_memory.contains(blob.hash)) continue;
      remember_if_shard(blob);
      checked.push_back(blob);
    }
  }
  inputs->met_damage = damaged_files_ > damaged_before;
  held_.emplace_back(inputs);
  collect_garbage();
  return inputs;
}

void ProjectCache::download(const BlobRef& blob, const FetchContext& context) {
  if (context.mirrors && mirrors_.fetch(blob, context.manifest, *context.mirrors, inputs_)) return;
  const BytesCallback progress = [&](int64_t done) { context.on_bytes(done, blob.bytes); };
  if (!context.pieces || !pieces_.fetch_with_peers(blob, *context.pieces, progress)) context.download(blob, inputs_);
}

void ProjectCache::fetch_one(const BlobRef& blob, const FetchContext& context, UnitInputs& inputs) {
  if (bases_.contains(blob.hash)) {
    fetch_base(blob, context);
    inputs.on_disk.insert(blob.hash);
  } else if (const std::shared_ptr<const MemoryFile> file = in_memory(blob.hash);
             file && describe_file(file->path()) == blob) {
    inputs.in_memory[blob.hash] = file;
    if (!retain_chain_to(blob, context.manifest, inputs)) inputs.on_disk.insert(blob.hash);
  } else if (is_intact(blob.hash)) {
    inputs.on_disk.insert(blob.hash);
  } else if (!follow_updates(blob, context, inputs)) {
    download(blob, context);
    inputs.on_disk.insert(blob.hash);
  }
  const auto kept = inputs.in_memory.find(blob.hash);
  inputs.files[blob.hash] = kept == inputs.in_memory.end() ? inputs_.path_of(blob.hash) : kept->second->path();
}

void ProjectCache::fetch_base(const BlobRef& blob, const FetchContext& context) {
  if (!is_intact(blob.hash) && !(context.hub && hub_.fetch_file(blob, context.manifest, *context.hub, inputs_)))
    download(blob, context);
}

// Puts the project's first snapshot on disk, if that is the blob or leads to it, and can be made without the owner's
// bandwidth. Returns the updates that lead from it to the blob.
std::vector<ChainLink> ProjectCache::start_from_first_weights(const BlobRef& blob, const FetchContext& context) {
  const std::optional<RandomStart>& random = context.manifest.random_start;
  Hash first = context.manifest.hub ? context.manifest.hub->snapshot.value_or(Hash()) : Hash();
  if (random) first = random->snapshot;
  std::vector<ChainLink> updates =
      updates_towards(blob.hash, context.manifest, [&](const Hash& hash) { return hash == first; });
  if (blob.hash != first && updates.empty()) return {};
  const bool made = random ? blob.bytes >= min_drawn_bytes && draw_first_weights(*random, context)
                           : context.hub && hub_.fetch_snapshot(blob.bytes, context.manifest, *context.hub, inputs_);
  if (!made) return {};
  return updates;
}

// Another system's logarithm and cosine may round differently, and the snapshot is then downloaded after all.
bool ProjectCache::draw_first_weights(const RandomStart& start, const FetchContext& context) {
  if (drawing_failed_) return false;
  const ModelShape& model = context.manifest.model;
  const TensorMaker draw = random_weight_maker(model, start.deviation, start.seed);
  const BlobRef drawn = inputs_.add_in_parts([&](const auto& write) {
    stream_snapshot(model_layout(model), draw, [&](std::string_view bytes) {
      check_in(context);
      write(bytes);
    });
  });
  drawing_failed_ = drawn.hash != start.snapshot;
  if (drawing_failed_) inputs_.remove(drawn.hash);
  return !drawing_failed_;
}

bool ProjectCache::follow_updates(const BlobRef& blob, const FetchContext& context, UnitInputs& inputs) {
  std::vector<ChainLink> updates = updates_towards(
      blob.hash, context.manifest, [&](const Hash& hash) { return in_memory(hash) || is_intact(hash); });
  if (updates.empty()) updates = start_from_first_weights(blob, context);
  if (inputs_.has(blob.hash)) {
    inputs.on_disk.insert(blob.hash);
    return true;
  }
  const std::shared_ptr<const MemoryFile> snapshot = updates.empty() ? nullptr : rebuild(blob, updates, context);
  if (!snapshot) return false;
  if (retain_chain_to(blob, context.manifest, inputs)) {
    inputs.in_memory[blob.hash] = snapshot;
    pieces_.swarm().store.add(blob.hash, snapshot);
  } else {
    inputs.on_disk.insert(inputs_.add(MappedFile(snapshot->path()).bytes()).hash);
  }
  return true;
}

// Returns null if the weights must be fetched whole.
std::shared_ptr<const MemoryFile> ProjectCache::rebuild(const BlobRef& blob, const std::vector<ChainLink>& updates,
                                                        const FetchContext& context) {
  for (const ChainLink& link : updates) {
    const BytesCallback progress = [&](int64_t done) { context.on_bytes(done, link.update.bytes); };
    if (!is_intact(link.update.hash) && !pieces_.fetch_from_draft(link, progress, context.stop))
      download(link.update, context);
  }
  const auto compute = [&] { return apply_and_check(blob, updates, context); };
  return context.compute_snapshot ? context.compute_snapshot(blob.hash, compute) : compute();
}

std::shared_ptr<const MemoryFile> ProjectCache::apply_and_check(const BlobRef& blob,
                                                                const std::vector<ChainLink>& updates,
                                                                const FetchContext& context) {
  std::shared_ptr<const MemoryFile> snapshot;
  try {
    snapshot = apply(updates, context);
  } catch (const Error&) {
    if (are_intact(updates)) throw;
  }
  if (!snapshot) return nullptr;
  // The size is compared too, since a unit's bounds were checked against the sizes that it states.
  if (describe_file(snapshot->path()) == blob) {
    last_rebuild_mismatched_ = false;
    return snapshot;
  }
  // A file that was damaged after its check says nothing against the project.
  if (!are_intact(updates)) return nullptr;
  // A second mismatch in a row is fatal, or every round could cost a whole snapshot.
  last_rebuild_mismatched_ = !last_rebuild_mismatched_;
  if (!last_rebuild_mismatched_) {
    throw FatalProjectError(
        translate("work",
                  "Twice in a row, the project's updates did not lead to the weights that it published. "
                  "Either this PC's memory is faulty or the project is: tell its owner.")
            .text());
  }
  context.log("The updates did not lead to the published weights, so the weights are being fetched whole.");
  return nullptr;
}

// Returns null if the first snapshot has left memory meanwhile, and is not on disk.
std::shared_ptr<const MemoryFile> ProjectCache::apply(const std::vector<ChainLink>& updates,
                                                      const FetchContext& context) {
  const Hash& first = updates.front().from;
  const std::shared_ptr<const MemoryFile> file = in_memory(first);
  if (!file && !inputs_.has(first)) return nullptr;
  std::list<MappedFile> mapped;
  std::vector<std::string_view> coded;
  coded.reserve(updates.size());
  for (const ChainLink& link : updates) coded.push_back(mapped.emplace_back(inputs_.path_of(link.update.hash)).bytes());
  const MappedFile before(file ? file->path() : inputs_.path_of(first));
  std::shared_ptr<const MemoryFile> after = std::exchange(preallocated_, {}).lock();
  if (!after || size_or_zero(after->path()) != std::ssize(before.bytes())) after = std::make_shared<MemoryFile>("");
  write_updated(before.bytes(), coded, [&](int64_t offset, std::string_view bytes) {
    check_in(context);
    write_into_file(after->path(), offset, bytes);
  });
  return after;
}

std::shared_ptr<const MemoryFile> ProjectCache::preallocate(int64_t bytes, const std::stop_token& stop) {
  // Nothing is allocated while another device is fetching.
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return nullptr;
  if (std::shared_ptr<const MemoryFile> made = preallocated_.lock()) return made;
  const auto room = std::make_shared<const MemoryFile>("");
  const std::string zeros(1 << 20, '\0');
  for (int64_t done = 0; done < bytes; done += std::ssize(zeros)) {
    if (stop.stop_requested()) throw Stopped();
    write_into_file(room->path(), done, std::string_view(zeros).substr(0, bytes - done));
  }
  preallocated_ = room;
  return room;
}

// Keeps the snapshot and the updates on disk that lead to the blob. Returns false when it is time to save a newer
// snapshot instead. A manifest's chain reaches back only a snapshot's worth of bytes,
// and half of that is left for the rounds that pass while the PC is in use.
bool ProjectCache::retain_chain_to(const BlobRef& blob, const Manifest& manifest, UnitInputs& inputs) const {
  const std::vector<ChainLink> chain =
      updates_towards(blob.hash, manifest, [&](const Hash& hash) { return inputs_.has(hash); });
  int64_t bytes = 0;
  for (const ChainLink& link : chain) bytes += link.update.bytes;
  if (chain.empty() || bytes > blob.bytes / 2) return false;
  inputs.on_disk.insert(chain.front().from);
  for (const ChainLink& link : chain) inputs.on_disk.insert(link.update.hash);
  return true;
}

std::shared_ptr<const MemoryFile> ProjectCache::in_memory(const Hash& hash) const {
  for (const std::weak_ptr<const UnitInputs>& holder : held_) {
    const std::shared_ptr<const UnitInputs> inputs = holder.lock();
    if (inputs && inputs->in_memory.contains(hash)) return inputs->in_memory.at(hash);
  }
  return nullptr;
}

bool ProjectCache::is_intact(const Hash& hash) {
  if (inputs_.is_intact(hash)) return true;
  if (!inputs_.has(hash)) return false;
  ++damaged_files_;
  for (const std::weak_ptr<const UnitInputs>& holder : held_) {
    const std::shared_ptr<const UnitInputs> inputs = holder.lock();
    if (inputs && inputs->files.contains(hash)) inputs->lost_a_file = true;
  }
  inputs_.remove(hash);
  return false;
}

// Checks the updates, and the snapshot that they start from.
bool ProjectCache::are_intact(const std::vector<ChainLink>& updates) {
  const Hash& first = updates.front().from;
  const std::shared_ptr<const MemoryFile> file = in_memory(first);
  return (file ? sha256_of_file(file->path()) == first : is_intact(first)) &&
         std::ranges::all_of(updates, [&](const ChainLink& link) { return is_intact(link.update.hash); });
}

void ProjectCache::remember_if_shard(const BlobRef& blob) {
  if (blob.bytes > max_shard_bytes || !begins_like_shard(MappedFile(inputs_.path_of(blob.hash)).bytes())) return;
  std::erase(recent_shards_, blob);
  recent_shards_.insert(recent_shards_.begin(), blob);
  int64_t bytes = 0;
  const auto is_too_old = [&](const BlobRef& shard) { return (bytes += shard.bytes) > recent_shard_bytes; };
  recent_shards_.erase(std::ranges::find_if(recent_shards_, is_too_old), recent_shards_.end());
}

void ProjectCache::collect_garbage() {
  std::erase_if(held_, [](const std::weak_ptr<const UnitInputs>& holder) { return holder.expired(); });
  std::set<Hash> needed = bases_;
  for (const BlobRef& shard : recent_shards_) needed.insert(shard.hash);
  for (const std::weak_ptr<const UnitInputs>& holder : held_) {
    if (const auto inputs = holder.lock()) needed.insert(inputs->on_disk.begin(), inputs->on_disk.end());
  }
  inputs_.keep_only(needed);
}

void ProjectCache::drop_inputs() {
  // If another device is still fetching, that device calls this function later.
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  bases_.clear();
  recent_shards_.clear();
  collect_garbage();
  inputs_.clear_incoming();
}

void ProjectCache::clean_up(const std::set<int64_t>& units, const std::set<Hash>& result_hashes) const {
  results_.clear_incoming();
  results_.keep_only(result_hashes);
  for (const Path& file : fs::directory_iterator(checkpoint_of(0).parent_path())) {
    if (std::ranges::none_of(units, [&](int64_t unit) { return file == checkpoint_of(unit); })) fs::remove_all(file);
  }
}

int64_t ProjectCache::disk_bytes() const {
  // Errors are ignored, since other threads add and delete files meanwhile.
  std::error_code error;
  int64_t bytes = 0;
  for (fs::recursive_directory_iterator file(folder_, error), end; !error && file != end; file.increment(error))
    bytes += size_or_zero(*file);
  return bytes;
}

}  // namespace lullwork
