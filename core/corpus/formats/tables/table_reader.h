// Reads the rows of CSV and TSV as records.
#pragma once

#include "core/corpus/formats/record_collector.h"
#include "core/corpus/formats/tables/table_header.h"
#include "core/corpus/formats/text_stream.h"

namespace lullwork::formats {

void read_table(TextStream& text, const TableHeader& header, RecordCollector& records);

}  // namespace lullwork::formats
