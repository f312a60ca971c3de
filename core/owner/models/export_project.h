// Takes a project's model home.
#pragma once

#include <optional>
#include <stop_token>

#include "core/base/files/files.h"
#include "core/models/export/export_format.h"
#include "core/owner/project/round_choice.h"

namespace lullwork {

// The target is a file for GGUF and otherwise a folder. It must be new, and appears whole or not at all.
// Returns the number of the round that it took. The project may be training meanwhile.
// Of a project of experts it writes them all, with their router, unless one is named, counted from 1.
// A stop is noticed before and after the writing. It throws Stopped, and leaves no target.
int64_t export_project(const Path& project, const Path& target, ExportFormat format, const RoundChoice& round = {},
                       const std::stop_token& stop = {}, std::optional<int64_t> expert = {});

}  // namespace lullwork
