// Puts the weights that a new project starts from among its blobs.
#pragma once

#include "core/owner/create/draft.h"
#include "core/owner/project/prepared_data.h"

namespace lullwork {

// Before conversations are tokenised: gives the draft a tokenizer whose answers the model can end, which takes a look
// at its weights. Returns what the owner should be told of that, if anything.
std::string avoid_untrained_tokens(Draft& draft, const CreationWatch& watch);

// It fetches what is missing, and settles the draft by what the weights show. `scratch` is a folder to work in.
void store_first_weights(Draft& draft, const Path& scratch, const BlobFolder& blobs, const CreationWatch& watch,
                         PreparedData& data);

// Cuts the stored first weights as stage_snapshots() says, and returns the hashes.
std::vector<Hash> store_stages(const ProjectSettings& settings, const Hash& weights, const BlobFolder& blobs);

}  // namespace lullwork
