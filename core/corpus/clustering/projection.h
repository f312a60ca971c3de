// Learns the projection with which a router embeds a text: the tf-idf of its n-grams, reduced by a truncated SVD.
#pragma once

#include "core/corpus/clustering/passages.h"
#include "core/tensors/router.h"

namespace lullwork::clustering {

// Returns a router without centres. A byte tokenizer gets longer n-grams, because single bytes say little about a
// topic.
Router learn_projection(const std::vector<Ids>& sample, bool reads_bytes, uint64_t seed);

}  // namespace lullwork::clustering
