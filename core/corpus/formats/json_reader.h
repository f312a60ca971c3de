// Reads JSON values one after another, which covers JSONL, and streams the records of an array however long it is.
#pragma once

#include "core/corpus/formats/collector.h"
#include "core/corpus/formats/text_stream.h"

namespace lullwork::formats {

// Prose and source code that merely begin with a bracket do not.
bool looks_like_json(std::string_view start);

// A broken line is dropped. An array whose brackets or quotes do not match is an error, as its records cannot be told
// apart.
void read_json(TextStream& text, Collector& records);

}  // namespace lullwork::formats
