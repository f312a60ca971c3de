// The tokens of one text, conversation or piece of a long document, as the model will see them.
#pragma once

#include "core/corpus/preparing/distinct_reader.h"
#include "core/corpus/preparing/token_store.h"

namespace lullwork::preparing {

struct PieceTokens {
  PieceFacts facts;
  // None, if the piece is dropped.
  std::vector<Token> tokens;
};

PieceTokens tokens_of(const Piece& piece, const CorpusSource& source);

// The beginning of a record that is kept, in a few short spans of printable text.
std::vector<SampleSpan> sample_of(const Record& record, const CorpusSource& source);

}  // namespace lullwork::preparing
