// What a candidate's numbers mean. All zeros is the parents' uniform average, with its layers in order.
#pragma once

#include "core/methods/evolve/cma.h"
#include "core/methods/method_config.h"

namespace lullwork {

// The covariance is stored with every event, and has the square of this.
constexpr int64_t max_genes = 256;

int64_t gene_count(const SearchRules& rules);

Blend blend_of(const Parentage& parentage, const SearchRules& rules, int64_t seed, const Genes& genes);

}  // namespace lullwork
