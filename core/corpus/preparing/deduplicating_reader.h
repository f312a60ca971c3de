// Reads the files of a corpus one after another, and drops every exact duplicate of an earlier record.
#pragma once

#include <set>
#include <unordered_map>

#include "core/corpus/corpus_source.h"
#include "core/corpus/preparing/digests.h"

namespace lullwork::preparing {

// A chunk is a whole record, or a part of a long one.
struct Chunk {
  Record record;
  size_t file = 0;
  // This is the digest of the record up to the end of this chunk.
  uint64_t digest = 0;
  bool opens = true;
};

int64_t text_bytes(const Record& record);

struct ChunkSink {
  std::function<void(Chunk chunk)> keep;
  std::function<void(size_t file, const Dropped& dropped)> drop;
  std::function<void(size_t file, const FileNote& note)> note = [](size_t, const FileNote&) {};
};

class DeduplicatingReader {
 public:
  DeduplicatingReader(const std::vector<SourceFile>& files, ChunkSink sink, ProgressObserver observer);

  // Stops soon after `max_bytes`, and returns the fraction of the file that it has read.
  double read(size_t file, int64_t max_bytes = INT64_MAX);

 private:
  struct Location {
    size_t file = 0;
    int64_t line = 0;
  };
  struct FileState;

  void take(FileState& state, Record record);
  bool is_new(const FileState& state, const Record& first_chunk, uint64_t digest);
  void report_progress(int64_t bytes) const;

  const std::vector<SourceFile>& files_;
  ChunkSink sink_;
  ProgressObserver observer_;
  int64_t all_bytes_ = 0;
  int64_t finished_bytes_ = 0;
  DigestSet seen_;
  std::set<uint64_t> prefix_digests_;
  // Only the first records' locations are kept, because they serve only for messages.
  std::unordered_map<uint64_t, Location> locations_;
};

}  // namespace lullwork::preparing
