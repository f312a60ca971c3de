#include "core/platform/windows/gpu_counters.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <span>

#include "core/base/text/text.h"
#include "core/base/windows/win32.h"

// These headers must follow windows.h.
#include <pdh.h>
#include <pdhmsg.h>

namespace lullwork {
namespace {

// Windows' counter of a process's GPU memory can grow without end, as if the process leaked. It is therefore reported
// only for a process that also puts this load on the card, in percent.
constexpr int min_load_for_memory = 5;

// An instance of a counter has a name such as "pid_4312_luid_0x00000000_0x0000C7A1_phys_0_eng_0_engtype_3D".
struct CounterInstance {
  std::string name;
  double value = 0;

  std::string_view after(std::string_view marker) const {
    const size_t position = name.find(marker);
    return position == std::string::npos ? "" : std::string_view(name).substr(position + marker.size());
  }
  static uint64_t number_in(std::string_view text, int base) {
    uint64_t number = 0;
    std::from_chars(text.data(), text.data() + text.size(), number, base);
    return number;
  }
  uint64_t luid() const {
    const std::string_view halves = after("luid_0x");
    return (number_in(halves, 16) << 32) | number_in(halves.substr(halves.find('x') + 1), 16);
  }
  CardUsage& card_in(UsageByCard& usage) const { return usage[luid()]; }
  GpuProcess& process_in(UsageByCard& usage) const {
    return card_in(usage).processes[static_cast<int64_t>(number_in(after("pid_"), 10))];
  }
};

std::optional<std::vector<CounterInstance>> instances_of(PDH_HCOUNTER counter) {
  DWORD size = 0;
  DWORD count = 0;
  if (::PdhGetFormattedCounterArrayW(counter, PDH_FMT_DOUBLE, &size, &count, nullptr) !=
      static_cast<PDH_STATUS>(PDH_MORE_DATA))
    return std::nullopt;
  // Windows stores the names in the same buffer, behind the items.
  std::vector<PDH_FMT_COUNTERVALUE_ITEM_W> buffer((size / sizeof(PDH_FMT_COUNTERVALUE_ITEM_W)) + 1);
  if (::PdhGetFormattedCounterArrayW(counter, PDH_FMT_DOUBLE, &size, &count, buffer.data()) != ERROR_SUCCESS)
    return std::nullopt;
  std::vector<CounterInstance> instances;
  for (const PDH_FMT_COUNTERVALUE_ITEM_W& item : std::span(buffer).first(count)) {
    // A new process has no valid load yet.
    if (item.FmtValue.CStatus == PDH_CSTATUS_VALID_DATA || item.FmtValue.CStatus == PDH_CSTATUS_NEW_DATA)
      instances.push_back({lower_case(narrowed(item.szName)), item.FmtValue.doubleValue});
  }
  return instances;
}

int as_percent(double load) { return static_cast<int>(std::lround(std::clamp(load, 0.0, 100.0))); }

// A process's load is that of its busiest engine. Engines that only decode video or copy memory are left out, because
// they do not compete with training.
void add_load(const CounterInstance& engine, UsageByCard& usage, std::map<std::string, double>& engine_totals) {
  const std::string_view type = engine.after("engtype_");
  const bool uses_graphics = type.ends_with("3d") || type.starts_with("graphics");
  if (!uses_graphics && !type.starts_with("compute") && !type.starts_with("cuda")) return;
  GpuProcess& process = engine.process_in(usage);
  process.load_percent = std::max(process.load_percent.value_or(0), as_percent(engine.value));
  process.uses_graphics = process.uses_graphics || (uses_graphics && engine.value > 0);
  // The part of the name from the LUID on identifies the engine, whichever process uses it.
  const double total = engine_totals[std::string(engine.after("luid_"))] += engine.value;
  CardUsage& card = engine.card_in(usage);
  card.load_percent = std::max(card.load_percent, as_percent(total));
}

}  // namespace

GpuCounters::GpuCounters() {
  const auto add = [&](const wchar_t* path, PDH_HCOUNTER& counter) {
    if (::PdhAddEnglishCounterW(query_, path, 0, &counter) != ERROR_SUCCESS) counter = nullptr;
  };
  if (::PdhOpenQueryW(nullptr, 0, &query_) != ERROR_SUCCESS) return;
  add(LR"(\GPU Engine(*)\Utilization Percentage)", loads_);
  add(LR"(\GPU Process Memory(*)\Dedicated Usage)", memory_);
  add(LR"(\GPU Adapter Memory(*)\Dedicated Usage)", card_memory_);
}

GpuCounters::~GpuCounters() {
  if (query_ != nullptr) ::PdhCloseQuery(query_);
}

std::optional<UsageByCard> GpuCounters::read() {
  if (loads_ == nullptr || (since_reading_ && since_reading_->seconds() < load_window_seconds)) return last_;
  const bool is_first = !since_reading_;
  since_reading_.emplace();
  last_.reset();
  const auto engines =
      ::PdhCollectQueryData(query_) == ERROR_SUCCESS && !is_first ? instances_of(loads_) : std::nullopt;
  if (!engines) return last_;
  UsageByCard& usage = last_.emplace();
  std::map<std::string, double> engine_totals;
  for (const CounterInstance& engine : *engines) add_load(engine, usage, engine_totals);
  if (const auto allocations = memory_ != nullptr ? instances_of(memory_) : std::nullopt) {
    for (const CounterInstance& allocation : *allocations) {
      GpuProcess& process = allocation.process_in(usage);
      if (process.load_percent >= min_load_for_memory) process.memory_bytes = std::llround(allocation.value);
    }
  }
  if (const auto cards = card_memory_ != nullptr ? instances_of(card_memory_) : std::nullopt) {
    for (const CounterInstance& used : *cards) {
      // A card with no counted engine gets no entry, because nothing is known about its load by process.
      if (usage.contains(used.luid())) used.card_in(usage).memory_bytes = std::llround(used.value);
    }
  }
  return last_;
}

}  // namespace lullwork
