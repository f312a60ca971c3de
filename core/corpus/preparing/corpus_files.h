// Lists the files of a corpus, and says which of them are held out.
#pragma once

#include "core/corpus/corpus_source.h"
#include "core/corpus/records.h"

namespace lullwork::preparing {

// This is the reason for dropping a data set's test split when the owner has named other held-out data.
constexpr const char* unused_test_split = "a test split, where other data was named to be held out";

struct CorpusFiles {
  // The held-out files come first, so that a record that is also in a training file is held out.
  std::vector<SourceFile> all;
  // This counts the held-out files at the start of `all`.
  size_t held_out = 0;
  // True if the owner has named what is held out, so that nothing else is.
  bool owner_chose = false;
};

// A held-out file is not trained on, even if it lies in a folder of the training data.
CorpusFiles files_of(const CorpusSource& source);
// Lists files on which to evaluate a model. If a data set has splits, its train split is skipped.
CorpusFiles held_out_files_of(const std::vector<Path>& paths, const ReadOptions& read_options);

}  // namespace lullwork::preparing
