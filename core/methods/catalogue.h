// Lists the methods that an owner can choose by name.
#pragma once

#include <string_view>
#include <vector>

#include "core/methods/method_spec.h"

namespace lullwork {

// Every spec that these functions return is a fresh copy, whose settings have their default values.
std::vector<AnyMethodSpec> all_methods();
// Throws a UsageError that lists the methods if there is none of this name.
AnyMethodSpec find_method(std::string_view name);

AnyMethodSpec default_method();
// Returns the default for a starting point that prefers an adapter.
AnyMethodSpec default_fine_tuning_method();

// Adds a method that is defined outside this folder, as a test's is. Call it before other threads use the catalogue.
void register_method(AnyMethodSpec method);

}  // namespace lullwork
