// Stores the weights that a new project starts from in its blob folder.
#pragma once

#include "core/owner/create/draft.h"
#include "core/owner/project/prepared_data.h"

namespace lullwork {

// Call this before conversations are tokenised. It looks at the model's weights, and gives the draft a tokenizer whose
// end token the model can produce. Returns a note for the owner if it changed the tokenizer.
std::string avoid_untrained_tokens(Draft& draft, const CreationMonitor& monitor);

// Downloads missing files, and recomputes the draft's settings from the weights. `scratch` is a folder to work in.
void store_first_weights(Draft& draft, const Path& scratch, const BlobFolder& blobs, const CreationMonitor& monitor,
                         PreparedData& data);

// Cuts the stored first weights as stage_snapshots() says, and returns the hashes.
std::vector<Hash> store_stages(const ModelShape& model, int64_t stages, const Hash& weights, const BlobFolder& blobs);

}  // namespace lullwork
