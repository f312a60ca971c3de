// Tokenizes one text, conversation or chunk of a long document, as the model will see it.
#pragma once

#include "core/corpus/corpus_report.h"
#include "core/corpus/preparing/deduplicating_reader.h"
#include "core/corpus/preparing/token_store.h"

namespace lullwork::preparing {

struct ChunkTokens {
  ChunkInfo info;
  // This is empty if the chunk is dropped.
  std::vector<Token> tokens;
  // This says why the chat template does not suit the conversation, if that is the outcome.
  std::string objection = {};
};

ChunkTokens tokens_of(const Chunk& chunk, const CorpusSource& source);

// Returns the beginning of a record as a few short spans of printable text.
std::vector<SampleSpan> sample_of(const Record& record, const CorpusSource& source);

}  // namespace lullwork::preparing
