// This file reads a card's temperature and power as Task Manager does, through the D3DKMT functions of gdi32.
#pragma once

#include <cstdint>
#include <optional>

#include "core/base/windows/win32.h"

namespace lullwork {

// These structures repeat the layouts of d3dkmthk.h, which MinGW does not have.
namespace d3dkmt {

struct OpenAdapterFromLuid {
  LUID luid{};
  UINT adapter = 0;
};

struct CloseAdapter {
  UINT adapter = 0;
};

struct QueryAdapterInfo {
  UINT adapter = 0;
  UINT type = 0;
  void* data = nullptr;
  UINT data_size = 0;
};

// This is KMTQAITYPE_ADAPTERPERFDATA, which drivers support from WDDM 2.4 on.
constexpr UINT adapter_performance_type = 62;

struct AdapterPerformance {
  UINT physical_adapter_index = 0;
  uint64_t memory_frequency = 0;
  uint64_t max_memory_frequency = 0;
  uint64_t max_overclocked_memory_frequency = 0;
  uint64_t memory_bandwidth = 0;
  uint64_t pcie_bandwidth = 0;
  ULONG fan_rpm = 0;
  // The power is in tenths of a percent of the card's limit.
  ULONG power = 0;
  // The temperature is in tenths of a degree Celsius.
  ULONG temperature = 0;
  UCHAR power_state_override = 0;
};
static_assert(sizeof(AdapterPerformance) == 64);

// Each function returns zero on success, and its pointer is null where Windows lacks it.
struct Functions {
  LONG(WINAPI* open)(OpenAdapterFromLuid*) = nullptr;
  LONG(WINAPI* query)(const QueryAdapterInfo*) = nullptr;
  LONG(WINAPI* close)(const CloseAdapter*) = nullptr;
};

Functions system_functions();

}  // namespace d3dkmt

struct AdapterSensors {
  std::optional<int> celsius;
  std::optional<int> power_percent;
};

// Returns nothing if Windows has no adapter with this LUID.
std::optional<AdapterSensors> read_adapter_sensors(const d3dkmt::Functions& functions, uint64_t luid);

}  // namespace lullwork
