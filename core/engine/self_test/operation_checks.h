// Checks each operation of a back end against the answers that the reference back end gives.
#pragma once

#include "core/engine/backend/backend.h"

namespace lullwork {

// Runs all three groups of checks below.
std::vector<SelfTestCheck> check_operations(Backend& backend, ElementType compute_type);

// Checks the operations that work on single elements or on rows, which are all but products and attention.
std::vector<SelfTestCheck> check_row_operations(Backend& backend, ElementType compute_type);
// Checks every layout of the factors, at sizes that fill whole tiles and at sizes that do not.
SelfTestCheck check_products(Backend& backend, ElementType compute_type);
// Checks attention forward, backward and with a cache, on grouped heads and packed documents.
SelfTestCheck check_attention(Backend& backend, ElementType compute_type, int64_t head_width);

// Returns the largest error of any one tensor, relative to that tensor's norm. NaN counts as infinite.
double worst_relative_error(const std::vector<Tensor>& found, const std::vector<Tensor>& expected);

}  // namespace lullwork
