#include "core/volunteer/work/bounds.h"

#include <algorithm>

#include "core/architecture/memory_estimates.h"
#include "core/base/text/translation.h"
#include "core/tensors/codecs/delta_codec.h"
#include "core/tensors/files/shard.h"
#include "core/tensors/updates/evolution_strategies.h"

namespace lullwork {
namespace {

// No entry in a safetensors header takes this many bytes.
constexpr int64_t header_bytes_per_tensor = 256;
// This allows for a pretrained model's metadata and RoPE tables.
constexpr int64_t spare_base_bytes = 1 << 20;
constexpr int64_t max_mask_positions = 2048;
// Smaller shards download in a moment anyway, and prefetching them would waste bandwidth whenever the guess is wrong.
constexpr int64_t min_prefetch_bytes = 250'000;
// The trainer holds each token twice while its list of tokens grows.
constexpr auto memory_per_token = static_cast<int64_t>(2 * sizeof(Token));

using BlobSizes = std::map<Hash, int64_t>;

int64_t fp32_file_bytes(const Layout& layout) {
  return (4 * element_count(layout)) + (header_bytes_per_tensor * (std::ssize(layout) + 1));
}

// Pretrained files may also hold the copy of a tied head, and some families' files hold an attention mask for each
// layer.
int64_t max_base_bytes(const ModelShape& model) {
  const int64_t side = model.family->stores_attention_masks() ? std::min(model.positions(), max_mask_positions) : 0;
  return fp32_file_bytes(model_layout(model)) + (4 * model.vocabulary * model.width) +
         (4 * model.layers * side * side) + spare_base_bytes;
}

void require_within(std::string_view what, int64_t bytes, int64_t most) {
  if (bytes <= most) return;
  throw Error(translate("work", "Its {} has {} bytes, and its model allows {}.")
                  .with(what, with_commas(bytes), with_commas(most)));
}

template <class Name>
int64_t total_of(const std::map<Name, int64_t>& sizes) {
  int64_t total = 0;
  for (const auto& [name, bytes] : sizes) total += bytes;
  return total;
}

BlobSizes base_sizes(const Manifest& manifest) {
  BlobSizes sizes;
  for (const WeightLine& line : manifest.lines) {
    for (const BlobRef& blob : line.base) sizes[blob.hash] = blob.bytes;
  }
  return sizes;
}

BlobSizes input_sizes(const Unit& unit) {
  BlobSizes sizes;
  for (const BlobRef& blob : unit.inputs) sizes[blob.hash] = blob.bytes;
  return sizes;
}

int64_t tokens_in(const JobProfile& job) { return row_count(job.rows) * (job.model.shape.context + 1); }

// A Footprint is what a unit puts on a device, in the terms from which its needs follow.
struct Footprint {
  ModelPartition partition;
  // These are the bytes of all inputs but the trained weights.
  int64_t other_input_bytes = 0;
  int64_t result_bytes = 0;
  // The unit's rows, activations and result take this much of the PC's memory.
  int64_t transient_memory_bytes = 0;
};

ResourceNeeds needs_for(const ModelShape& model, const Footprint& footprint) {
  const int64_t gpu_bytes = gpu_memory_bytes(model, footprint.partition);
  const int64_t disk_bytes =
      footprint.other_input_bytes + training_disk_bytes(model, footprint.partition) + footprint.result_bytes;
  // The newest weights stay in memory, and computing the next ones takes two more copies.
  const int64_t host_bytes =
      (3 * estimated_snapshot_bytes(held_layout(model, footprint.partition))) + footprint.transient_memory_bytes;
  return {.costs = {.disk_bytes = disk_bytes, .gpu_memory_bytes = gpu_bytes},
          .memory_beside_gpu = host_bytes,
          .memory_for_cpu = host_bytes + gpu_bytes};
}

void require_bounded(const std::vector<WeightLine>& lines, const ModelShape& model) {
  const Layout trained = trained_layout(model);
  const int64_t snapshot_bytes = fp32_file_bytes(trained);
  const int64_t update_bytes = std::max(coded_size(trained), es_update_bytes(max_noise_pairs));
  const int64_t base_bytes = max_base_bytes(model);
  for (const WeightLine& line : lines) {
    require_within("snapshot", line.head.bytes, snapshot_bytes);
    for (const ChainLink& link : line.chain) require_within("update", link.update.bytes, update_bytes);
    int64_t frozen = 0;
    for (const BlobRef& blob : line.base) frozen += blob.bytes;
    require_within("base", frozen, base_bytes);
  }
}

}  // namespace

void require_bounded(const Manifest& manifest) { require_bounded(manifest.lines, manifest.model); }

void require_bounded(const Unit& unit, const Manifest& manifest) {
  require_bounded(unit.lines, manifest.model);
  const JobProfile job = profile_of(unit.job);
  if (job.model.shape != manifest.model)
    throw Error(translate("work", "Unit {} is for another model than the project's.").with(unit.id));
  if (tokens_in(job) > max_unit_tokens) {
    throw Error(translate("work", "Unit {} has {} tokens, and the limit is {}.")
                    .with(unit.id, with_commas(tokens_in(job)), with_commas(max_unit_tokens)));
  }
  const BlobSizes sizes = input_sizes(unit);
  std::vector<Hash> snapshots = job.model.blend ? job.model.blend->parents : std::vector<Hash>();
  snapshots.push_back(job.model.weights);
  for (const Hash& hash : snapshots)
    require_within("snapshot", sizes.at(hash), fp32_file_bytes(trained_layout(manifest.model)));
  int64_t frozen = 0;
  for (const Hash& hash : job.model.base) frozen += sizes.at(hash);
  require_within("base", frozen, max_base_bytes(manifest.model));
  for (const InputLimit& limit : job.extra_input_limits)
    require_within(limit.what, sizes.at(limit.blob), limit.max_bytes);
  for (const RowRange& range : job.rows) {
    require_within("shard", sizes.at(range.shard), max_shard_bytes);
    // Each token takes at least one byte of its shard.
    if ((range.first + range.count) * (manifest.model.context + 1) > sizes.at(range.shard))
      throw Error(translate("work", "Unit {} asks for more rows than its shard can hold.").with(unit.id));
  }
}

std::vector<BlobRef> shards_to_prefetch(const Unit& unit) {
  const BlobSizes sizes = input_sizes(unit);
  BlobSizes own;
  for (const RowRange& range : profile_of(unit.job).rows) own[range.shard] = sizes.at(range.shard);
  if (total_of(own) < min_prefetch_bytes) return {};
  // The next unit may straddle one more shard.
  int64_t room = total_of(own) + max_shard_bytes;
  std::vector<BlobRef> shards;
  for (const BlobRef& shard : unit.upcoming) {
    room -= shard.bytes;
    if (shard.bytes > max_shard_bytes || room < 0 || shards.size() > own.size()) break;
    shards.push_back(shard);
  }
  return shards;
}

ResourceNeeds needs_of(const Manifest& manifest) {
  return needs_for(manifest.model, {.partition = manifest.partition,
                                    .other_input_bytes = total_of(base_sizes(manifest)),
                                    .result_bytes = coded_size(trained_layout(manifest.model))});
}

ResourceNeeds needs_of(const Unit& unit, const Manifest& manifest) {
  const JobProfile job = profile_of(unit.job);
  BlobSizes others = input_sizes(unit);
  others.merge(base_sizes(manifest));
  others.erase(job.model.weights);
  const int64_t result_bytes = total_of(expected_output(unit.job).blob_sizes);
  return needs_for(manifest.model, {.partition = partition_of(unit.job),
                                    .other_input_bytes = total_of(others),
                                    .result_bytes = result_bytes,
                                    .transient_memory_bytes =
                                        (memory_per_token * tokens_in(job)) + result_bytes + job.extra_memory_bytes});
}

std::string lack_of_memory(const ResourceNeeds& needs, const DeviceInfo& device, int64_t pc_memory) {
  // An integrated GPU and a software driver take their memory from the PC's own.
  const int64_t needed = device.is(CardKind::discrete) ? needs.memory_beside_gpu : needs.memory_for_cpu;
  // A fifth of the memory is left to the system and the desktop.
  const int64_t spare = pc_memory / 5 * 4;
  if (pc_memory == 0 || needed <= spare) return "";
  return translate("policy", "The project needs {} of this PC's memory, which can spare {}.")
      .with(as_size(needed), as_size(spare));
}

}  // namespace lullwork
