#include "core/corpus/preparing/tokenizing_pipeline.h"

#include <utility>

#include "core/base/process/this_process.h"
#include "core/corpus/preparing/chunk_tokens.h"

namespace lullwork::preparing {
namespace {

constexpr int64_t batch_bytes = 256'000;
constexpr int64_t batches_per_thread = 4;
// This limit bounds the memory when there are many cores or very long records.
constexpr int64_t max_bytes_in_flight = 32'000'000;

}  // namespace

TokenizingPipeline::TokenizingPipeline(const CorpusSource& source, const CorpusFiles& files,
                                       const ProgressObserver& observer, PipelineOutput output)
    : source_(source),
      files_(files),
      output_(std::move(output)),
      token_bytes_(stored_token_bytes(source.tokenizer.size())),
      threads_(usable_cores()),
      report_builder_(source, files.all),
      reader_(files.all,
              {[this](Chunk chunk) { keep(std::move(chunk)); },
               [this](size_t file, const Dropped& dropped) { report_builder_.drop(file, dropped); },
               [this](size_t file, const FileNote& note) { report_builder_.note(file, note); }},
              observer),
      pool_(threads_) {}

void TokenizingPipeline::read_all() {
  for (size_t file = 0; file < files_.all.size(); ++file) reader_.read(file);
}

const ReportBuilder& TokenizingPipeline::flush() {
  if (!current_batch_.chunks.empty()) send_batch();
  while (pool_.pending() > 0) receive_batch();
  return report_builder_;
}

void TokenizingPipeline::keep(Chunk chunk) {
  if (chunk.record.in_test_split && files_.owner_chose && chunk.file >= files_.held_out) {
    return report_builder_.drop(chunk.file, {unused_test_split, chunk.record.line});
  }
  if (output_.store != nullptr) {
    if (const auto info = output_.store->recall(chunk.digest, chunk.record.continues, is_held_out(chunk))) {
      report_builder_.add(chunk, *info);
      return;
    }
  }
  current_batch_.bytes += text_bytes(chunk.record) + int64_t{sizeof chunk};
  current_batch_.chunks.push_back(std::move(chunk));
  if (current_batch_.bytes < batch_bytes) return;
  send_batch();
  while (pool_.pending() > batches_per_thread * threads_ || bytes_in_flight_ > max_bytes_in_flight) receive_batch();
}

void TokenizingPipeline::send_batch() {
  bytes_in_flight_ += current_batch_.bytes;
  pool_.submit(
      [this, batch = std::exchange(current_batch_, {})]() mutable { return tokenize_batch(std::move(batch)); });
}

TokenizingPipeline::Batch TokenizingPipeline::tokenize_batch(Batch batch) const {
  for (const Chunk& chunk : batch.chunks) {
    ChunkTokens result = tokens_of(chunk, source_);
    result.info.held_out = is_held_out(chunk);
    batch.info.push_back(result.info);
    if (output_.store != nullptr) append_stored(batch.stored_tokens, result.tokens, token_bytes_);
  }
  return batch;
}

void TokenizingPipeline::receive_batch() {
  const Batch batch = pool_.next_result();
  bytes_in_flight_ -= batch.bytes;
  std::string_view stored_tokens = batch.stored_tokens;
  for (size_t i = 0; i < batch.chunks.size(); ++i) {
    const ChunkInfo& info = batch.info[i];
    report_builder_.add(batch.chunks[i], info);
    if (output_.on_record && info.is_kept()) output_.on_record(batch.chunks[i].record);
    if (output_.store == nullptr) continue;
    const size_t bytes = size_t{info.tokens} * token_bytes_;
    output_.store->add(info, stored_tokens.substr(0, bytes));
    stored_tokens.remove_prefix(bytes);
  }
  if (output_.store != nullptr) output_.store->save_if_due();
}

}  // namespace lullwork::preparing
