// Reads the rows of a Parquet file as records, through a module that is loaded on first use.
#pragma once

#include "core/corpus/formats/record_collector.h"

namespace lullwork::formats {

// `on_progress` receives the file's size in bytes times the fraction of its rows that have been read.
void read_parquet(const Path& path, RecordCollector& records, const std::function<void(int64_t bytes)>& on_progress);

}  // namespace lullwork::formats
