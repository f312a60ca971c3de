// These functions convert weight lines to and from JSON, for the manifest and for units.
#pragma once

#include "core/base/json.h"
#include "core/protocol/messages/project_messages.h"

namespace lullwork {

Json lines_to_json(const std::vector<WeightLine>& lines);
std::vector<WeightLine> lines_field(const Json& json);

}  // namespace lullwork
