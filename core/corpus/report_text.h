// Describes a corpus report in words, for a terminal or a window. The texts are printable and short, and end with a
// line feed.
#pragma once

#include "core/corpus/corpus_report.h"

namespace lullwork {

// Describes the counts, what was changed or ignored, and what was dropped, by reason, file and line.
std::string describe(const CorpusReport& report);
// Does the same for a report that read_prompts() has made.
std::string describe_prompts(const CorpusReport& report);

// True if describe() has more to say than the counts.
bool has_findings(const CorpusReport& report);

// Shows one record as the model sees it, with its scored parts marked. The result is empty if nothing was kept.
std::string describe_sample(const CorpusReport& report);

}  // namespace lullwork
