#include "core/platform/windows/adapter_sensors.h"

#include "core/base/process/shared_library.h"

namespace lullwork {

d3dkmt::Functions d3dkmt::system_functions() {
  const SharedLibrary gdi("gdi32.dll");
  return {gdi.function<LONG WINAPI(OpenAdapterFromLuid*)>("D3DKMTOpenAdapterFromLuid"),
          gdi.function<LONG WINAPI(const QueryAdapterInfo*)>("D3DKMTQueryAdapterInfo"),
          gdi.function<LONG WINAPI(const CloseAdapter*)>("D3DKMTCloseAdapter")};
}

// The adapter is opened anew each time, because a handle does not survive a restart of the driver.
std::optional<AdapterSensors> read_adapter_sensors(const d3dkmt::Functions& functions, uint64_t luid) {
  d3dkmt::OpenAdapterFromLuid opened{.luid = {static_cast<DWORD>(luid), static_cast<LONG>(luid >> 32)}};
  if (functions.open == nullptr || functions.close == nullptr || functions.open(&opened) != 0) return std::nullopt;
  d3dkmt::AdapterPerformance performance;
  const d3dkmt::QueryAdapterInfo query{opened.adapter, d3dkmt::adapter_performance_type, &performance,
                                       sizeof performance};
  const bool answered = functions.query != nullptr && functions.query(&query) == 0;
  const d3dkmt::CloseAdapter closing{opened.adapter};
  functions.close(&closing);

  // A driver that has no such sensor leaves its field at zero.
  const auto from_tenths = [&](ULONG tenths) {
    return answered && tenths > 0 && tenths < 2000 ? std::optional(static_cast<int>((tenths + 5) / 10)) : std::nullopt;
  };
  return AdapterSensors{from_tenths(performance.temperature), from_tenths(performance.power)};
}

}  // namespace lullwork
