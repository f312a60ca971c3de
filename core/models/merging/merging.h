// Joins several models into one, a tensor at a time.
#pragma once

#include "core/models/export/model_export.h"
#include "core/models/import/peft_adapter.h"
#include "core/tensors/updates/merge.h"

namespace lullwork {

// Returns the merge of the parents. An average needs no base. No parent is opened until the result is.
WeightSource merged_source(const std::vector<WeightSource>& parents, const std::optional<WeightSource>& base,
                           const MergeRule& rule, const std::vector<MergeParameters>& shares);
WeightSource average_of(const std::vector<WeightSource>& parents);

// Builds a mixture of experts from dense models, as in arXiv 2403.07816. Their feed-forward blocks become the experts,
// their other tensors are averaged, and the router is drawn at random.
TensorMaker mixture_of(const std::vector<TensorMaker>& experts, const ModelShape& mixture, uint64_t seed);

// Writes the exact weighted sum of the adapters' changes, as one adapter whose rank is the sum of their ranks.
void write_joined_adapter(const Path& folder, const std::vector<PeftAdapter>& adapters,
                          const std::vector<double>& weights);

}  // namespace lullwork
