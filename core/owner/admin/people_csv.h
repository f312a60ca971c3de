// A project's volunteers as a file for a spreadsheet.
#pragma once

#include <vector>

#include "core/base/files/files.h"
#include "core/protocol/messages/admin_values.h"

namespace lullwork {

// Names stay text, whatever they begin with.
void write_people_csv(const std::vector<Person>& people, const Path& file);

}  // namespace lullwork
