// Counts what is kept and dropped, file by file, and sums it up as a report.
#pragma once

#include <map>

#include "core/corpus/corpus_report.h"
#include "core/corpus/preparing/deduplicating_reader.h"
#include "core/corpus/preparing/token_store.h"

namespace lullwork::preparing {

constexpr const char* unsuitable_conversation = "conversation that the chat template cannot write";

// Says by how much an estimate scales up one file's counts.
struct FileWeight {
  // This factor accounts for the part of the file that was not read.
  double within = 1;
  // This factor accounts for the similar files that were not read.
  double among = 1;
};

class ReportBuilder {
 public:
  ReportBuilder(const CorpusSource& source, const std::vector<SourceFile>& files);

  void add(const Chunk& chunk, const ChunkInfo& info);
  void drop(size_t file, const Dropped& dropped);
  void note(size_t file, const FileNote& note);

  // Counts the chunks of this file that were added, including those that were dropped.
  int64_t chunks_of(size_t file) const { return counts_[file].chunks; }

  // Without weights, the report is exact.
  CorpusReport report(const std::vector<FileWeight>& weights = {}) const;

 private:
  struct Counts {
    int64_t kept = 0;
    int64_t conversations = 0;
    int64_t shortened = 0;
    int64_t tokens = 0;
    int64_t scored_tokens = 0;
    int64_t chunks = 0;
    int64_t too_long = 0;
    int64_t reasoning_left_out = 0;
    int64_t records_with_special_tokens = 0;
    bool has_test_split = false;
  };

  void look_for_special_tokens(const Record& record, Counts& counts);
  int64_t p99_conversation_tokens() const;

  const CorpusSource& source_;
  const std::vector<SourceFile>& files_;
  std::vector<Counts> counts_;
  std::map<std::pair<size_t, std::string>, DropCount> drops_;
  std::map<std::pair<FileNote::Kind, std::string>, FileFinding> findings_;
  std::string first_special_token_;
  // This maps each length in tokens to the number of conversations that have it.
  std::map<int64_t, int64_t> lengths_;
  std::vector<SampleSpan> sample_;
  bool sample_is_conversation_ = false;
};

}  // namespace lullwork::preparing
