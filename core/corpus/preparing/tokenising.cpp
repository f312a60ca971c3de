#include "core/corpus/preparing/tokenising.h"

#include <utility>

#include "core/base/process/this_process.h"
#include "core/corpus/preparing/piece_tokens.h"

namespace lullwork::preparing {
namespace {

constexpr int64_t batch_bytes = 256'000;
constexpr int64_t batches_per_thread = 4;
// With many cores or very long records, this is what bounds the memory.
constexpr int64_t max_bytes_under_way = 32'000'000;

}  // namespace

Tokenising::Tokenising(const CorpusSource& source, const CorpusFiles& files, const CorpusWatch& watch,
                       TokenisingOutput output)
    : source_(source),
      files_(files),
      output_(std::move(output)),
      token_bytes_(stored_token_bytes(source.tokenizer.size())),
      threads_(usable_cores()),
      tally_(source, files.all),
      reader_(files.all,
              {[this](Piece piece) { keep(std::move(piece)); },
               [this](size_t file, const Dropped& dropped) { tally_.drop(file, dropped); },
               [this](size_t file, const FileNote& note) { tally_.note(file, note); }},
              watch),
      work_(threads_) {}

void Tokenising::read_all() {
  for (size_t file = 0; file < files_.all.size(); ++file) reader_.read(file);
}

const Tally& Tokenising::catch_up() {
  if (!filling_.pieces.empty()) send_batch();
  while (work_.untaken() > 0) receive_batch();
  return tally_;
}

void Tokenising::keep(Piece piece) {
  if (piece.record.in_test_split && files_.owner_chose && piece.file >= files_.held_out) {
    return tally_.drop(piece.file, {unused_test_split, piece.record.line});
  }
  if (output_.store != nullptr) {
    if (const auto facts = output_.store->recall(piece.digest, piece.record.continues, is_held_out(piece))) {
      tally_.add(piece, *facts);
      return;
    }
  }
  filling_.bytes += text_bytes(piece.record) + int64_t{sizeof piece};
  filling_.pieces.push_back(std::move(piece));
  if (filling_.bytes < batch_bytes) return;
  send_batch();
  while (work_.untaken() > batches_per_thread * threads_ || bytes_under_way_ > max_bytes_under_way) receive_batch();
}

void Tokenising::send_batch() {
  bytes_under_way_ += filling_.bytes;
  work_.give([this, batch = std::exchange(filling_, {})]() mutable { return tokenised(std::move(batch)); });
}

Tokenising::Batch Tokenising::tokenised(Batch batch) const {
  for (const Piece& piece : batch.pieces) {
    PieceTokens made = tokens_of(piece, source_);
    made.facts.held_out = is_held_out(piece);
    batch.facts.push_back(made.facts);
    if (output_.store != nullptr) append_stored(batch.stored_tokens, made.tokens, token_bytes_);
  }
  return batch;
}

void Tokenising::receive_batch() {
  const Batch batch = work_.take();
  bytes_under_way_ -= batch.bytes;
  std::string_view stored_tokens = batch.stored_tokens;
  for (size_t at = 0; at < batch.pieces.size(); ++at) {
    const PieceFacts& facts = batch.facts[at];
    tally_.add(batch.pieces[at], facts);
    if (output_.each && facts.is_kept()) output_.each(batch.pieces[at].record);
    if (output_.store == nullptr) continue;
    const size_t bytes = size_t{facts.tokens} * token_bytes_;
    output_.store->add(facts, stored_tokens.substr(0, bytes));
    stored_tokens.remove_prefix(bytes);
  }
  if (output_.store != nullptr) output_.store->save_if_due();
}

}  // namespace lullwork::preparing
