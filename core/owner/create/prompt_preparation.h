// Prepares the data of a method that answers prompts, in place of cutting rows to train on.
#pragma once

#include "core/corpus/prompts.h"
#include "core/owner/create/draft.h"
#include "core/owner/project/prepared_data.h"
#include "core/rewards/reward_check.h"

namespace lullwork {

// Describes the prompts of a set, which may be a sample of the data.
PromptFacts prompt_facts_of(const PromptSet& set, const Tokenizer& tokenizer);

// Gives the draft the facts of a sample of its prompts, and the settings that follow from them. Refuses a method that
// learns from a reward which does not accept the data's own answers.
void draft_prompts(Draft& draft, const std::stop_token& stop);

// Reads all of the draft's prompts, stores them, and updates the draft. The returned set has only its report left.
PromptSet store_prompts(Draft& draft, const BlobFolder& blobs, const CreationMonitor& monitor, PreparedData& data);

}  // namespace lullwork
