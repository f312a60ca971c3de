// Reads records on the calling thread and tokenizes them on every core, with a result that does not depend on timing.
#pragma once

#include "core/corpus/preparing/corpus_files.h"
#include "core/corpus/preparing/ordered_thread_pool.h"
#include "core/corpus/preparing/report_builder.h"

namespace lullwork::preparing {

struct PipelineOutput {
  // If a store is given, the chunks that it already holds are not tokenized again.
  TokenStore* store = nullptr;
  std::function<void(const Record&)> on_record;
};

class TokenizingPipeline {
 public:
  TokenizingPipeline(const CorpusSource& source, const CorpusFiles& files, const ProgressObserver& observer,
                     PipelineOutput output = {});

  // Works like DeduplicatingReader::read().
  double read(size_t file, int64_t max_bytes) { return reader_.read(file, max_bytes); }
  void read_all();
  // Waits until all that was read has been tokenized, counted and stored.
  const ReportBuilder& flush();

 private:
  struct Batch {
    std::vector<Chunk> chunks;
    int64_t bytes = 0;
    std::vector<ChunkInfo> info;
    std::string stored_tokens;
  };

  bool is_held_out(const Chunk& chunk) const { return chunk.file < files_.held_out || chunk.record.in_test_split; }
  void keep(Chunk chunk);
  void send_batch();
  Batch tokenize_batch(Batch batch) const;
  void receive_batch();

  const CorpusSource& source_;
  const CorpusFiles& files_;
  PipelineOutput output_;
  int token_bytes_;
  int threads_;
  ReportBuilder report_builder_;
  DeduplicatingReader reader_;
  Batch current_batch_;
  int64_t bytes_in_flight_ = 0;
  // The pool is declared last, because its threads use the other members.
  OrderedThreadPool<Batch> pool_;
};

}  // namespace lullwork::preparing
