// A corpus's report as the JSON that check and init print.
#pragma once

#include "core/base/json.h"
#include "core/corpus/prepare.h"

namespace lullwork {

Json report_to_json(const CorpusReport& report);

}  // namespace lullwork
