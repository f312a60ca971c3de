// These functions detect a battery and a metered connection, and keep the PC awake.
#pragma once

#include "core/base/windows/win32.h"

namespace lullwork {

bool is_on_battery(const SYSTEM_POWER_STATUS& status);
bool is_on_battery();

// `cost` holds the flags of NLM_CONNECTION_COST.
bool is_metered(DWORD cost);
bool network_is_metered();

// The request lasts until the calling thread ends or withdraws it. The screen may still turn off.
bool inhibit_sleep(bool wanted);

}  // namespace lullwork
