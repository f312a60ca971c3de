// This function turns the report on a corpus into the JSON that `check` and `init` print.
#pragma once

#include "core/base/json.h"
#include "core/corpus/corpus_report.h"

namespace lullwork {

Json report_to_json(const CorpusReport& report);

}  // namespace lullwork
