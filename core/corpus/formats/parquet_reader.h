// Reads the rows of a Parquet file as records, through a module that is loaded on first use.
#pragma once

#include "core/corpus/formats/collector.h"

namespace lullwork::formats {

// `on_progress` hears the share of the file's bytes that the rows so far stand for.
void read_parquet(const Path& path, Collector& records, const std::function<void(int64_t bytes)>& on_progress);

}  // namespace lullwork::formats
