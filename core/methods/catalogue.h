// The methods that an owner can choose by name.
#pragma once

#include <memory>

#include "core/methods/method.h"

namespace lullwork {

using MethodFactory = std::unique_ptr<Method> (*)(MethodConfig plan);

MethodFactory find_method(const std::string& name);

}  // namespace lullwork
