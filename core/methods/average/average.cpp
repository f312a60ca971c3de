#include "core/methods/average/average.h"

#include "core/methods/average/reducer.h"

namespace lullwork {

std::unique_ptr<Method> make_average(MethodConfig plan) { return std::make_unique<AveragingMethod<AverageReducer>>(std::move(plan)); }

}  // namespace lullwork
