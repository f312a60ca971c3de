// These functions are linked in place of Windows' performance counters, which report nothing without a GPU.
#include <array>
#include <mutex>
#include <utility>
#include <vector>

#include "tests/windows/support.h"

// These headers must follow windows.h.
#include <pdh.h>
#include <pdhmsg.h>

namespace {

using Instances = std::vector<std::pair<std::wstring, double>>;

std::mutex counters_mutex;
// Each array holds the loads, the processes' memory and the cards' memory. The first is as the test has set them, and
// the second is as they were last collected.
std::array<Instances, 3> scripted;
std::array<Instances, 3> collected;

}  // namespace

void lullwork::set_gpu_counters(const CounterValues& loads, const CounterValues& memory,
                                const CounterValues& card_memory) {
  const std::scoped_lock lock(counters_mutex);
  scripted = {};
  for (const auto& [name, value] : loads) scripted[0].emplace_back(widened(name), value);
  for (const auto& [name, value] : memory) scripted[1].emplace_back(widened(name), value);
  for (const auto& [name, value] : card_memory) scripted[2].emplace_back(widened(name), value);
}

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name): Windows names these.
PDH_STATUS WINAPI PdhOpenQueryW(LPCWSTR /*source*/, DWORD_PTR /*data*/, PDH_HQUERY* query) {
  *query = &scripted;
  return ERROR_SUCCESS;
}

PDH_STATUS WINAPI PdhCloseQuery(PDH_HQUERY /*query*/) { return ERROR_SUCCESS; }

PDH_STATUS WINAPI PdhAddEnglishCounterW(PDH_HQUERY /*query*/, LPCWSTR path, DWORD_PTR /*data*/, PDH_HCOUNTER* counter) {
  const std::wstring_view name(path);
  *counter =
      &collected.at(name.starts_with(L"\\GPU Engine(*)") ? 0 : (name.starts_with(L"\\GPU Process Memory(*)") ? 1 : 2));
  return ERROR_SUCCESS;
}

PDH_STATUS WINAPI PdhCollectQueryData(PDH_HQUERY /*query*/) {
  const std::scoped_lock lock(counters_mutex);
  collected = scripted;
  return ERROR_SUCCESS;
}

PDH_STATUS WINAPI PdhGetFormattedCounterArrayW(PDH_HCOUNTER counter, DWORD /*format*/, LPDWORD size, LPDWORD count,
                                               PPDH_FMT_COUNTERVALUE_ITEM_W items) {
  Instances& instances = *static_cast<Instances*>(counter);
  if (instances.empty()) return static_cast<PDH_STATUS>(PDH_NO_DATA);
  *count = static_cast<DWORD>(instances.size());
  const auto needed = static_cast<DWORD>(*count * sizeof *items);
  if (std::exchange(*size, needed) < needed) return static_cast<PDH_STATUS>(PDH_MORE_DATA);
  for (auto& [name, value] : instances) {
    *items = {name.data(), {PDH_CSTATUS_VALID_DATA, {}}};
    (items++)->FmtValue.doubleValue = value;
  }
  return ERROR_SUCCESS;
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
