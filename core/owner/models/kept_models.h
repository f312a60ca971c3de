// These functions read and export a member's copy of a project's model.
#pragma once

#include <stop_token>

#include "core/models/export/model_export.h"
#include "core/protocol/kept_model.h"

namespace lullwork {

Tokenizer tokenizer_of(const KeptModel& model);
// Returns the trained tensors. Of a set of experts, it returns the one with this number, counting from 1.
TensorSet trained_tensors_of(const KeptModel& model, std::optional<int64_t> expert = {});

// This does what export_project() does, for the one round that the copy has.
int64_t export_kept_model(const Path& folder, const Path& target, ExportFormat format, const std::stop_token& stop = {},
                          std::optional<int64_t> expert = {}, WeightType type = WeightType::f32);

}  // namespace lullwork
