// As the default method, but each unit trains only a part of the weights, which a smaller card can hold.
#pragma once

#include <memory>

#include "core/methods/method.h"

namespace lullwork {

// What a card must be able to train, to be given a piece of any part.
ModelPartition smallest_slice(const ModelShape& model, int64_t parts);

std::unique_ptr<Method> make_slices(MethodConfig plan);

}  // namespace lullwork
