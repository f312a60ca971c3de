// Reads a sequence of JSON values, which includes JSONL, and streams the records of an array of any length.
#pragma once

#include "core/corpus/formats/record_collector.h"
#include "core/corpus/formats/text_stream.h"

namespace lullwork::formats {

// Returns false for prose and source code that merely begin with a bracket.
bool looks_like_json(std::string_view start);

// A broken line is dropped. An array whose brackets or quotes do not match is an error, because its records cannot be
// separated.
void read_json(TextStream& text, RecordCollector& records);

}  // namespace lullwork::formats
