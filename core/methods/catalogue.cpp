#include "core/methods/catalogue.h"

#include <algorithm>

#include "core/base/error.h"

// Each line names a function that one method's folder defines. Users see the methods in this order.
#define LULLWORK_METHODS(METHOD) \
  METHOD(average_method)         \
  METHOD(lora_method)            \
  METHOD(qlora_method)           \
  METHOD(dpo_method)             \
  METHOD(slices_method)          \
  METHOD(async_method)           \
  METHOD(sync_method)            \
  METHOD(es_method)              \
  METHOD(pipeline_method)        \
  METHOD(experts_method)         \
  METHOD(mixture_method)         \
  METHOD(evolve_method)          \
  METHOD(generate_method)        \
  METHOD(grpo_method)

namespace lullwork {

#define LULLWORK_DECLARE_METHOD(function) AnyMethodSpec function();
LULLWORK_METHODS(LULLWORK_DECLARE_METHOD)
#undef LULLWORK_DECLARE_METHOD

namespace {

std::vector<AnyMethodSpec>& registered_methods() {
#define LULLWORK_LIST_METHOD(function) function(),
  static std::vector<AnyMethodSpec> methods = {LULLWORK_METHODS(LULLWORK_LIST_METHOD)};
#undef LULLWORK_LIST_METHOD
  return methods;
}

}  // namespace

std::vector<AnyMethodSpec> all_methods() { return registered_methods(); }

AnyMethodSpec find_method(std::string_view name) {
  std::vector<std::string> names;
  for (const AnyMethodSpec& method : registered_methods()) {
    if (names.emplace_back(method->name()) == name) return method;
  }
  std::ranges::sort(names);
  fail<UsageError>("There is no method \"{}\". Choose one of: {}.", name, joined(names, ", "));
}

AnyMethodSpec default_method() { return average_method(); }

AnyMethodSpec default_fine_tuning_method() { return lora_method(); }

void register_method(AnyMethodSpec method) {
  for (const AnyMethodSpec& known : registered_methods()) {
    if (known->name() == method->name()) fail("There is already a method named {}.", known->name());
  }
  registered_methods().push_back(std::move(method));
}

}  // namespace lullwork
