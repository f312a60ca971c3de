#include "core/methods/catalogue.h"

#include "core/base/error.h"
#include "core/methods/async/async.h"
#include "core/methods/average/average.h"
#include "core/methods/es/es.h"
#include "core/methods/evolve/evolve.h"
#include "core/methods/experts/experts.h"
#include "core/methods/pipeline/pipeline.h"
#include "core/methods/slices/slices.h"
#include "core/methods/sync/sync.h"

namespace lullwork {

MethodFactory find_method(const std::string& name) {
  // An adapter or a mixture is averaged like any other weights. What sets them apart is the model that init makes.
  const std::map<std::string, MethodFactory> methods = {
      {"average", &make_average}, {"lora", &make_average},  {"qlora", &make_average},    {"mixture", &make_average},
      {"experts", &make_experts}, {"evolve", &make_evolve}, {"slices", &make_slices},    {"async", &make_async},
      {"sync", &make_sync},       {"es", &make_es},         {"pipeline", &make_pipeline}};
  std::vector<std::string> names;
  for (const auto& [known, factory] : methods) {
    if (known == name) return factory;
    names.push_back(known);
  }
  fail<UsageError>("There is no method \"{}\". Choose one of: {}.", name, joined(names, ", "));
}

}  // namespace lullwork
