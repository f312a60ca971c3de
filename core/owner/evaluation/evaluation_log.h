// Keeps the results of `lullwork eval` in a project's evaluations.json, from which the model card reports them.
#pragma once

#include "core/models/evaluation_result.h"
#include "core/owner/project/project_folder.h"

namespace lullwork {

// The results belong to the weights and not to a round's number, which a rollback gives to other weights. A result
// replaces an earlier one for the same weights, data and metric.
void record_evaluations(const ProjectFolder& project, const std::vector<Hash>& weights,
                        const std::vector<EvaluationResult>& results);
std::vector<EvaluationResult> recorded_evaluations(const ProjectFolder& project, int64_t round);

}  // namespace lullwork
