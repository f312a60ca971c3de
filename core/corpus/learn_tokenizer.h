// Learns a tokenizer from an owner's files.
#pragma once

#include "core/corpus/corpus_source.h"

namespace lullwork {

// Learns a byte-level BPE tokenizer with at most `size` tokens from a bounded, even sample of the files, and saves it
// in the folder.
void learn_tokenizer(const std::vector<Path>& data, int64_t size, const Path& folder,
                     const ProgressObserver& observer = {}, const ReadOptions& read_options = {});

}  // namespace lullwork
