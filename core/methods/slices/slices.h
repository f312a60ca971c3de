// `slices` works like the default method, but each unit trains only a part of the weights, which fits a smaller GPU.
#pragma once

#include "core/architecture/model_partition.h"

namespace lullwork {

// Returns the partition that a GPU must be able to train, so that it can be given a piece of any part.
ModelPartition smallest_slice(const ModelShape& model, int64_t parts);

}  // namespace lullwork
