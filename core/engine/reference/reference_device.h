// Opens the CPU with the reference back end, which is slow but needs no library.
#pragma once

#include "core/engine/backend/device.h"

namespace lullwork {

Device open_reference_cpu(const DeviceOptions& options, int threads);

}  // namespace lullwork
