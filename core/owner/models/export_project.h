// These functions write a project's model in a format that other programs load.
#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <vector>

#include "core/base/files/files.h"
#include "core/models/export/export_format.h"
#include "core/owner/project/round_choice.h"

namespace lullwork {

struct TrainedModel;

// The target is a file for GGUF or answers, or else a folder. It must be new, and appears whole or not at all. The
// project may be training meanwhile. Returns the number of the exported round. If the project has experts, all are
// written with their router, unless `expert` names one, counting from 1. A stop is noticed before and after the
// writing. It throws Stopped, and leaves no target. A GGUF file gets a Modelfile beside it.
int64_t export_project(const Path& project, const Path& target, ExportFormat format, const RoundChoice& round = {},
                       const std::stop_token& stop = {}, std::optional<int64_t> expert = {},
                       WeightType type = WeightType::f32);

// Exports any one model in the same way. `load` is called once the target is known to be free. `origins` names the
// projects that trained the model.
int64_t export_model(const std::function<TrainedModel()>& load, const Path& target, ExportFormat format,
                     const std::stop_token& stop, const std::vector<std::string>& origins = {});

}  // namespace lullwork
