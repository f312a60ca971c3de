#include "core/platform/windows/power.h"

#include <netlistmgr.h>
#include <objbase.h>

#include <utility>

namespace lullwork {
namespace {

// These GUIDs name the service that the Settings app itself asks. Not every compiler's libraries define them.
constexpr GUID network_list_class_id{0xDCB00C01, 0x570F, 0x4A9B, {0x8D, 0x69, 0x19, 0x9F, 0xDB, 0xA5, 0x72, 0x3B}};
constexpr GUID cost_manager_interface_id{0xDCB00008, 0x570F, 0x4A9B, {0x8D, 0x69, 0x19, 0x9F, 0xDB, 0xA5, 0x72, 0x3B}};

}  // namespace

// A desktop PC without a battery may report its mains as unknown, so only "offline" counts.
bool is_on_battery(const SYSTEM_POWER_STATUS& status) { return status.ACLineStatus == AC_LINE_OFFLINE; }

bool is_on_battery() {
  SYSTEM_POWER_STATUS status{};
  return ::GetSystemPowerStatus(&status) != FALSE && is_on_battery(status);
}

bool is_metered(DWORD cost) {
  return (cost & (NLM_CONNECTION_COST_FIXED | NLM_CONNECTION_COST_VARIABLE | NLM_CONNECTION_COST_OVERDATALIMIT |
                  NLM_CONNECTION_COST_ROAMING)) != 0;
}

bool network_is_metered() {
  // COM is initialised once for each thread, and stays so for as long as the thread runs.
  thread_local const HRESULT started = ::CoInitializeEx(nullptr, COINIT_MULTITHREADED);
  INetworkCostManager* manager = nullptr;
  if (FAILED(started) || FAILED(::CoCreateInstance(network_list_class_id, nullptr, CLSCTX_ALL,
                                                   cost_manager_interface_id, reinterpret_cast<void**>(&manager))))
    return false;
  DWORD cost = 0;
  const HRESULT result = manager->GetCost(&cost, nullptr);
  manager->Release();
  return SUCCEEDED(result) && is_metered(cost);
}

SleepInhibitor::SleepInhibitor(Create* create, Change* set, Change* clear) : set_(set), clear_(clear) {
  std::wstring text = L"Lullwork is training a model.";
  REASON_CONTEXT reason{.Version = POWER_REQUEST_CONTEXT_VERSION, .Flags = POWER_REQUEST_CONTEXT_SIMPLE_STRING};
  reason.Reason.SimpleReasonString = text.data();
  request_ = Handle(create(&reason));
}

// Under Modern Standby, Windows suspends programs when the screen goes off unless they have also asked to keep running.
bool SleepInhibitor::inhibit(bool wanted) {
  // Windows counts the requests, so each must be made only once.
  if (std::exchange(inhibiting_, wanted) == wanted) return true;
  bool accepted = request_.valid();
  for (const POWER_REQUEST_TYPE type : {PowerRequestSystemRequired, PowerRequestExecutionRequired})
    accepted = (wanted ? set_ : clear_)(request_.get(), type) != FALSE && accepted;
  return accepted;
}

}  // namespace lullwork
