// Reports on a corpus without storing it, either exactly or from a sample.
#pragma once

#include "core/corpus/corpus_report.h"
#include "core/corpus/corpus_source.h"

namespace lullwork {

// Reads the whole corpus and stores nothing. `on_record` receives every record that is kept, in order.
CorpusReport check_corpus(const CorpusSource& source, const ProgressObserver& observer = {},
                          const std::function<void(const Record&)>& on_record = {});

// Takes a second or two, however large the data is. The report is exact for a few megabytes, and is extrapolated from a
// sample beyond that.
CorpusReport estimate_corpus(const CorpusSource& source, const std::stop_token& stop = {});

}  // namespace lullwork
