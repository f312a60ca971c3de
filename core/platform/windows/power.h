// These functions detect a battery and a metered connection, and keep the PC awake.
#pragma once

#include "core/base/windows/win32.h"

namespace lullwork {

bool is_on_battery(const SYSTEM_POWER_STATUS& status);
bool is_on_battery();

// `cost` holds the flags of NLM_CONNECTION_COST.
bool is_metered(DWORD cost);
bool network_is_metered();

// A SleepInhibitor keeps the PC working while its screen is off. `powercfg /requests` lists it.
class SleepInhibitor {
 public:
  using Change = BOOL WINAPI(HANDLE, POWER_REQUEST_TYPE);
  using Create = HANDLE WINAPI(REASON_CONTEXT*);
  explicit SleepInhibitor(Create* create = ::PowerCreateRequest, Change* set = ::PowerSetRequest,
                          Change* clear = ::PowerClearRequest);

  // Returns false if Windows refuses.
  bool inhibit(bool wanted);

 private:
  Change* set_;
  Change* clear_;
  Handle request_;
  bool inhibiting_ = false;
};

}  // namespace lullwork
