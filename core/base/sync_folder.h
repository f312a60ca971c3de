// Makes the names of files that other code has created survive a power cut.
#pragma once

#include "core/base/files.h"

namespace lullwork {

void sync_folder_of(const Path& file);

}  // namespace lullwork
