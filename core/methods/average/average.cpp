#include "core/methods/average/average.h"

#include "core/methods/average/turn.h"

namespace lullwork {

std::unique_ptr<Method> make_average(Plan plan) { return std::make_unique<AveragingMethod<LaneTurn>>(std::move(plan)); }

}  // namespace lullwork
