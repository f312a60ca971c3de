// A corpus's report in words, for a terminal or a window. Both texts are printable, short, and end with a line feed.
#pragma once

#include "core/corpus/prepare.h"

namespace lullwork {

// The counts, what was changed or ignored, and what was dropped by reason, file and line.
std::string describe(const CorpusReport& report);

// Whether describe() has more to say than the counts.
bool has_remarks(const CorpusReport& report);

// One record as the model sees it, with its scored parts marked. Empty if nothing was kept.
std::string describe_sample(const CorpusReport& report);

}  // namespace lullwork
