#include "core/architecture/families/catalogue.h"

#include "core/base/error.h"

namespace lullwork {
namespace {

std::vector<FamilyRef>& registered_families() {
#define LULLWORK_LIST_FAMILY(function) FamilyRef(function),
  static std::vector<FamilyRef> families = {LULLWORK_MODEL_FAMILIES(LULLWORK_LIST_FAMILY)};
#undef LULLWORK_LIST_FAMILY
  return families;
}

}  // namespace

const std::vector<FamilyRef>& model_families() { return registered_families(); }

std::optional<FamilyRef> find_model_family(std::string_view name) {
  for (const FamilyRef family : model_families()) {
    if (family->name() == name) return family;
  }
  return std::nullopt;
}

std::optional<FamilyRef> mixture_family_of(FamilyRef dense) {
  for (const FamilyRef family : model_families()) {
    if (family->expert_family() == dense) return family;
  }
  return std::nullopt;
}

void register_model_family(FamilyRef family) {
  if (find_model_family(family->name())) fail("There is already a model family named {}.", family->name());
  registered_families().push_back(family);
}

}  // namespace lullwork
