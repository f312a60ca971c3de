// Reads the files of a corpus one after another, and drops every record that has come before.
#pragma once

#include <set>
#include <unordered_map>

#include "core/corpus/prepare.h"
#include "core/corpus/preparing/digests.h"

namespace lullwork::preparing {

constexpr const char* unused_test_split = "a test split, where other data was named to be held out";

struct CorpusFiles {
  // The held-out files come first, so that a record which is in both is held out.
  std::vector<SourceFile> all;
  size_t held_out = 0;
  // True if the owner has named what is held out, so that nothing else is.
  bool owner_chose = false;
};

// A file that is held out is not trained on, even where it lies in a folder of the data.
CorpusFiles files_of(const CorpusSource& source);
// To measure a model on. Of a data set with splits, these leave out the train split.
CorpusFiles held_out_files_of(const std::vector<Path>& paths, const ReadOptions& reading);

// A record, or a part of a long one.
struct Piece {
  Record record;
  size_t file = 0;
  // Of the record up to the end of this piece.
  uint64_t digest = 0;
  bool opens = true;
};

int64_t text_bytes(const Record& record);

struct PieceSink {
  std::function<void(Piece piece)> keep;
  std::function<void(size_t file, const Dropped& dropped)> drop;
  std::function<void(size_t file, const FileNote& note)> note = [](size_t, const FileNote&) {};
};

class DistinctReader {
 public:
  DistinctReader(const std::vector<SourceFile>& files, PieceSink sink, CorpusWatch watch);

  // Breaks off soon after `max_bytes`, and returns the share of the file that it has read.
  double read(size_t file, int64_t max_bytes = INT64_MAX);

 private:
  struct Place {
    size_t file = 0;
    int64_t line = 0;
  };
  struct Reading;

  void take(Reading& reading, Record record);
  bool is_new(const Reading& reading, const Record& first_piece, uint64_t digest);
  void report_progress(int64_t bytes) const;

  const std::vector<SourceFile>& files_;
  PieceSink sink_;
  CorpusWatch watch_;
  int64_t all_bytes_ = 0;
  int64_t finished_bytes_ = 0;
  DigestSet seen_;
  std::set<uint64_t> openings_;
  // Of the first records only, since it is just for messages.
  std::unordered_map<uint64_t, Place> places_;
};

}  // namespace lullwork::preparing
