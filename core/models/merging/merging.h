// Joins several models into one, a tensor at a time.
#pragma once

#include "core/models/export/model_export.h"
#include "core/models/import/peft_adapter.h"
#include "core/tensors/updates/merge.h"

namespace lullwork {

// An average needs no base. Nothing is opened before the result is.
WeightSource merged(const std::vector<WeightSource>& parents, const std::optional<WeightSource>& base,
                    const MergeRule& rule, const std::vector<MergeShare>& shares);
WeightSource average_of(const std::vector<WeightSource>& parents);

// Each expert's feed-forward blocks side by side, the rest averaged, and a router drawn at random (arXiv 2403.07816).
TensorMaker mixture_of(const std::vector<TensorMaker>& experts, const ModelShape& mixture, uint64_t seed);

// The weighted sum of the adapters' changes, exactly, as one adapter whose rank is the sum of theirs.
void write_joined_adapter(const Path& folder, const std::vector<PeftAdapter>& adapters,
                          const std::vector<double>& weights);

}  // namespace lullwork
