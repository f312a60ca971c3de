#include "core/methods/catalogue.h"

#include "core/base/error.h"
#include "core/methods/average/average.h"

namespace lullwork {

MethodFactory find_method(const std::string& name) {
  const std::map<std::string, MethodFactory> methods = {{"average", &make_average}};
  std::vector<std::string> names;
  for (const auto& [known, factory] : methods) {
    if (known == name) return factory;
    names.push_back(known);
  }
  fail<UsageError>("There is no method \"{}\". Choose one of: {}.", name, joined(names, ", "));
}

}  // namespace lullwork
