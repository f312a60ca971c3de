// Learns from a sample how a router places a text: tf-idf, and the leading singular vectors of that.
#pragma once

#include "core/corpus/clustering/passages.h"
#include "core/tensors/router.h"

namespace lullwork::clustering {

// The router has no centres yet. Bytes need longer runs than words do to tell anything.
Router learn_projection(const std::vector<Ids>& sample, bool reads_bytes, uint64_t seed);

}  // namespace lullwork::clustering
