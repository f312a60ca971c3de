// Reads a plain text file as one text, which the collector divides where it has end markers.
#pragma once

#include "core/corpus/formats/record_collector.h"
#include "core/corpus/formats/text_stream.h"

namespace lullwork::formats {

// A line with an invalid byte is dropped, and the rest is kept.
void read_plain_text(TextStream& text, RecordCollector& records);

}  // namespace lullwork::formats
