// The battery, a metered connection, and keeping the PC awake.
#pragma once

#include "core/base/windows/win32.h"

namespace lullwork {

bool is_on_battery(const SYSTEM_POWER_STATUS& status);
bool is_on_battery();

// From the flags of NLM_CONNECTION_COST.
bool is_metered(DWORD cost);
bool network_is_metered();

// It lasts until the calling thread ends or asks otherwise. The screen may still go dark.
bool hold_off_sleep(bool wanted);

}  // namespace lullwork
