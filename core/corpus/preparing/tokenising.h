// Reads records on the calling thread and tokenises them on every core, with a result that does not depend on timing.
#pragma once

#include "core/corpus/preparing/ordered_work.h"
#include "core/corpus/preparing/tally.h"

namespace lullwork::preparing {

struct TokenisingOutput {
  // What it already holds is not tokenised again.
  TokenStore* store = nullptr;
  std::function<void(const Record&)> each;
};

class Tokenising {
 public:
  Tokenising(const CorpusSource& source, const CorpusFiles& files, const CorpusWatch& watch,
             TokenisingOutput output = {});

  // As DistinctReader::read().
  double read(size_t file, int64_t max_bytes) { return reader_.read(file, max_bytes); }
  void read_all();
  // Waits until all that was read has been tokenised, counted and stored.
  const Tally& catch_up();

 private:
  struct Batch {
    std::vector<Piece> pieces;
    int64_t bytes = 0;
    std::vector<PieceFacts> facts;
    std::string stored_tokens;
  };

  bool is_held_out(const Piece& piece) const { return piece.file < files_.held_out || piece.record.in_test_split; }
  void keep(Piece piece);
  void send_batch();
  Batch tokenised(Batch batch) const;
  void receive_batch();

  const CorpusSource& source_;
  const CorpusFiles& files_;
  TokenisingOutput output_;
  int token_bytes_;
  int threads_;
  Tally tally_;
  DistinctReader reader_;
  Batch filling_;
  int64_t bytes_under_way_ = 0;
  // Last, since its threads use the rest.
  OrderedWork<Batch> work_;
};

}  // namespace lullwork::preparing
