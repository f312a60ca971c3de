// Each GPU's readings, with the other programs that use it.
#pragma once

#include "core/platform/gpu_watch.h"
#include "core/platform/windows/display_cards.h"
#include "core/platform/windows/gpu_counters.h"

namespace lullwork {

class GpuProbe {
 public:
  using FindCards = std::function<std::vector<DisplayCard>()>;
  explicit GpuProbe(FindCards find_cards = display_cards) : find_cards_(std::move(find_cards)) {}

  GpuReadings read();
  void let_go();

 private:
  const GpuUsers* users_of(const CardReading& card, const UsersByCard& counted);

  FindCards find_cards_;
  CardProbe driver_;
  std::unique_ptr<GpuCounters> counters_;
  std::vector<DisplayCard> cards_;
  BackOff searches_;
};

}  // namespace lullwork
