#include "core/volunteer/work/bounds.h"

#include <algorithm>

#include "core/base/text/translation.h"
#include "core/models/recipes/costs.h"
#include "core/tensors/codecs/delta_codec.h"
#include "core/tensors/codecs/packed.h"
#include "core/tensors/files/shard.h"

namespace lullwork {
namespace {

// More than any entry in a safetensors header takes.
constexpr int64_t header_bytes_per_tensor = 256;
// For a pretrained model's metadata and rotation tables.
constexpr int64_t spare_base_bytes = 1 << 20;
constexpr int64_t max_mask_positions = 2048;
// Less comes in a moment, and a wrong guess would waste it.
constexpr int64_t least_bytes_ahead = 250'000;
// A token as the trainer holds it, twice over while the list grows.
constexpr auto memory_per_token = static_cast<int64_t>(2 * sizeof(Token));

// Hash -> bytes.
using BlobSizes = std::map<std::string, int64_t>;

int64_t fp32_file_bytes(const Layout& layout) {
  return (4 * element_count(layout)) + (header_bytes_per_tensor * (std::ssize(layout) + 1));
}

// Pretrained files may also hold the copy of a tied head, and GPT-2's hold an attention mask for each layer.
int64_t max_base_bytes(const ModelShape& model) {
  const int64_t side = model.architecture == Architecture::gpt2 ? std::min(model.positions(), max_mask_positions) : 0;
  return fp32_file_bytes(model_layout(model)) + (4 * model.vocabulary * model.width) +
         (4 * model.layers * side * side) + spare_base_bytes;
}

void require_within(std::string_view what, int64_t bytes, int64_t most) {
  if (bytes <= most) return;
  throw Error(translate("work", "Its {} has {} bytes, and its model allows {}.")
                  .with(what, with_commas(bytes), with_commas(most)));
}

int64_t total_of(const BlobSizes& sizes) {
  int64_t total = 0;
  for (const auto& [hash, bytes] : sizes) total += bytes;
  return total;
}

BlobSizes base_sizes(const Manifest& manifest) {
  BlobSizes sizes;
  for (const Line& line : manifest.lines) {
    for (const BlobRef& blob : line.base) sizes[blob.hash] = blob.bytes;
  }
  return sizes;
}

BlobSizes input_sizes(const Unit& unit) {
  BlobSizes sizes;
  for (const BlobRef& blob : unit.inputs) sizes[blob.hash] = blob.bytes;
  return sizes;
}

int64_t tokens_in(const EvaluateJob& job) { return row_count(job.rows) * (job.model.shape.context + 1); }

// `passing` is the memory that a unit's rows, streams and results take.
Needs needs_with(const Workload& workload, int64_t passing) {
  const Costs costs = estimate_costs(workload, std::nullopt);
  // The newest weights stay in memory, and reaching the next takes two more copies.
  const int64_t always = (3 * sizes_of(workload).held) + passing;
  return {.costs = {.disk_bytes = costs.disk_bytes, .gpu_memory_bytes = costs.gpu_memory_bytes},
          .memory_beside_gpu = always,
          .memory_for_cpu = always + costs.gpu_memory_bytes};
}

void require_bounded(const std::vector<Line>& lines, const ModelShape& model) {
  const Layout trained = trained_layout(model);
  const int64_t snapshot_bytes = fp32_file_bytes(trained);
  const int64_t update_bytes = std::max(coded_size(trained), nudge_bytes(max_noise_pairs));
  const int64_t base_bytes = max_base_bytes(model);
  for (const Line& line : lines) {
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
  const EvaluateJob job = model_and_rows(unit.job);
  if (job.model.shape != manifest.model)
    throw Error(translate("work", "Unit {} is for another model than the project's.").with(unit.id));
  if (tokens_in(job) > max_unit_tokens) {
    throw Error(translate("work", "Unit {} has {} tokens, and the limit is {}.")
                    .with(unit.id, with_commas(tokens_in(job)), with_commas(max_unit_tokens)));
  }
  const BlobSizes sizes = input_sizes(unit);
  std::vector<std::string> snapshots = job.model.blend ? job.model.blend->parents : std::vector<std::string>();
  snapshots.push_back(job.model.weights);
  for (const std::string& hash : snapshots)
    require_within("snapshot", sizes.at(hash), fp32_file_bytes(trained_layout(manifest.model)));
  int64_t frozen = 0;
  for (const std::string& hash : job.model.base) frozen += sizes.at(hash);
  require_within("base", frozen, max_base_bytes(manifest.model));
  if (const auto* const pass = std::get_if<PassJob>(&unit.job)) {
    for (const std::optional<std::string>& stream : {pass->activations, pass->output_gradient}) {
      if (stream) require_within("stream", sizes.at(*stream), packed_size(pass->stream_layout(), pass->bits));
    }
  }
  for (const RowRange& range : job.rows) {
    require_within("shard", sizes.at(range.shard), max_shard_bytes);
    // A token takes a byte at least.
    if ((range.first + range.count) * (manifest.model.context + 1) > sizes.at(range.shard))
      throw Error(translate("work", "Unit {} asks for more rows than its shard can hold.").with(unit.id));
  }
}

std::vector<BlobRef> worth_fetching_ahead(const Unit& unit) {
  const BlobSizes sizes = input_sizes(unit);
  BlobSizes own;
  for (const RowRange& range : model_and_rows(unit.job).rows) own[range.shard] = sizes.at(range.shard);
  if (total_of(own) < least_bytes_ahead) return {};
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

Needs needs_of(const Manifest& manifest) {
  return needs_with({.model = manifest.model, .base_bytes = total_of(base_sizes(manifest)), .share = manifest.share},
                    0);
}

Needs needs_of(const Unit& unit, const Manifest& manifest) {
  const EvaluateJob job = model_and_rows(unit.job);
  BlobSizes others = input_sizes(unit);
  others.merge(base_sizes(manifest));
  others.erase(job.model.weights);
  const int64_t result_bytes = total_of(expected_output(unit.job).blob_sizes);
  int64_t passing = (memory_per_token * tokens_in(job)) + result_bytes;
  // A stage holds up to three streams in fp32.
  if (const auto* const pass = std::get_if<PassJob>(&unit.job);
      pass != nullptr && (pass->activations || !pass->is_last()))
    passing += 3 * packed_size(pass->stream_layout(), 32);
  return needs_with({.model = manifest.model,
                     .base_bytes = total_of(others),
                     .share = partition_of(unit.job),
                     .result_bytes = result_bytes},
                    passing);
}

std::string lack_of_memory(const Needs& needs, const DeviceInfo& device, int64_t pc_memory) {
  // An integrated GPU and a software driver take their memory from the PC's own.
  const int64_t needed = device.is(CardKind::discrete) ? needs.memory_beside_gpu : needs.memory_for_cpu;
  // The rest is for the system and the desktop.
  const int64_t spare = pc_memory / 5 * 4;
  if (pc_memory == 0 || needed <= spare) return "";
  return translate("policy", "The project needs {} of this PC's memory, which can spare {}.")
      .with(as_size(needed), as_size(spare));
}

}  // namespace lullwork
