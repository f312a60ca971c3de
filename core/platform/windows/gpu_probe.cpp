#include "core/platform/windows/gpu_probe.h"

#include "core/platform/windows/processes.h"

namespace lullwork {

// NVML and the counters name a card differently, and Device Manager knows both names.
const GpuUsers* GpuProbe::users_of(const CardReading& card, const UsersByCard& counted) {
  const auto find = [&]() -> const GpuUsers* {
    for (const DisplayCard& known : cards_) {
      if (known.pci_bus && known.pci_bus == card.pci_bus && known.luid && counted.contains(*known.luid))
        return &counted.at(*known.luid);
    }
    return nullptr;
  };
  if (find() == nullptr && searches_.due()) {
    searches_.tried();
    cards_ = find_cards_();
  }
  return find();
}

GpuReadings GpuProbe::read() {
  const std::vector<CardReading> cards = driver_.read();
  if (cards.empty()) return {};
  if (!counters_) counters_ = std::make_unique<GpuCounters>();
  const UsersByCard counted = counters_->read().value_or(UsersByCard());
  const ProcessNames names = list_processes();
  GpuReadings readings;
  for (const CardReading& card : cards) {
    GpuReading& reading = readings[card.uuid] = card.reading;
    const GpuUsers* const users = users_of(card, counted);
    // NVML's own list has every program with a window, and little about any.
    reading.knows_load_by_process = users != nullptr;
    for (const auto& [id, user] : users != nullptr ? *users : card.users) {
      // One that has ended may have been a trainer.
      if (!names.contains(id) || is_ours(id, names.at(id))) continue;
      reading.others.emplace_back(user).program = names.at(id);
    }
  }
  return readings;
}

void GpuProbe::let_go() {
  driver_.let_go();
  counters_.reset();
}

}  // namespace lullwork
