#include "core/engine/model/micro_batch.h"

#include <algorithm>
#include <numeric>

#include "core/engine/backend/transfers.h"

namespace lullwork {
namespace {

// Drops each token's oldest slots until no more than `window` are left.
std::vector<int32_t> cut_to_window(std::vector<int32_t> spans, int64_t window) {
  for (size_t token = 0; token < spans.size(); token += 4) {
    auto excess = static_cast<int32_t>(std::max<int64_t>(0, spans[token + 1] + spans[token + 3] - window));
    for (const size_t span : {token, token + 2}) {
      const int32_t dropped = std::min(excess, spans[span + 1]);
      spans[span] += dropped;
      spans[span + 1] -= dropped;
      excess -= dropped;
    }
  }
  return spans;
}

}  // namespace

int64_t scored_targets(Batch batch, const ModelShape& shape) {
  int64_t count = 0;
  for (int64_t i = 0; i < std::ssize(batch); ++i) count += i % (shape.context + 1) != 0 && batch[i].scored ? 1 : 0;
  return count;
}

std::shared_ptr<const Documents> upload_documents(Backend& backend, const std::vector<int32_t>& positions,
                                                  int64_t rows) {
  const auto tokens = static_cast<int32_t>(positions.size());
  Documents documents{.rows = rows, .host_offsets = {0}, .longest = std::ranges::max(positions) + 1};
  std::vector<int32_t> ends;
  for (int32_t i = 1; i <= tokens; ++i) {
    if (i < tokens && positions[i] > positions[i - 1]) continue;
    ends.resize(i, i);
    documents.host_offsets.push_back(i);
  }
  documents.positions = upload_indices(backend, positions);
  documents.ends = upload_indices(backend, ends);
  documents.offsets = upload_indices(backend, documents.host_offsets);
  return std::make_shared<const Documents>(std::move(documents));
}

RowIndices upload_row_indices(Backend& backend, const std::vector<int32_t>& ids) {
  std::vector<int32_t> order(ids.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int32_t i) { return ids[i]; });
  return {upload_indices(backend, ids), upload_indices(backend, order)};
}

MicroBatch upload_rows(Backend& backend, Batch batch, const ModelShape& shape) {
  std::vector<int32_t> ids;
  std::vector<int32_t> positions;
  std::vector<int32_t> scored;
  std::vector<int32_t> targets;
  for (int64_t i = 0; i < std::ssize(batch); ++i) {
    const int64_t column = i % (shape.context + 1);
    if (column == shape.context) continue;
    if (batch[i + 1].scored) {
      scored.push_back(static_cast<int32_t>(ids.size()));
      targets.push_back(static_cast<int32_t>(batch[i + 1].id));
    }
    ids.push_back(static_cast<int32_t>(batch[i].id));
    const bool starts = column == 0 || (shape.separate_documents && batch[i].starts_document);
    positions.push_back(starts ? 0 : positions.back() + 1);
  }
  MicroBatch micro{{.ids = upload_row_indices(backend, ids),
                    .documents = upload_documents(backend, positions, std::ssize(ids) / shape.context)}};
  if (shape.has_learned_positions()) micro.input.positions = upload_row_indices(backend, positions);
  if (scored.empty()) return micro;
  micro.scored = upload_indices(backend, scored);
  micro.targets = upload_indices(backend, targets);
  return micro;
}

DecoderInput upload_for_cache(Backend& backend, const KvCache& cache, const std::vector<int32_t>& ids,
                              const std::vector<int32_t>& positions, const std::vector<int32_t>& written_slots,
                              const std::vector<int32_t>& spans) {
  DecoderInput input{.ids = {upload_indices(backend, ids)}, .cache = {&cache, upload_indices(backend, written_slots)}};
  if (spans.empty()) {
    input.documents = upload_documents(backend, positions, 1);
  } else {
    input.documents = std::make_shared<const Documents>(Documents{.positions = upload_indices(backend, positions)});
    input.cache.spans = upload_indices(backend, spans).view({-1, 4});
    input.cache.longest = std::ranges::max(positions) + 1;
    if (cache.window > 0)
      input.cache.windowed_spans = upload_indices(backend, cut_to_window(spans, cache.window)).view({-1, 4});
  }
  input.positions = {input.documents->positions};
  return input;
}

}  // namespace lullwork
