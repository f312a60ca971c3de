// Lists the model families that Lullwork can train, import and export.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/architecture/families/model_family.h"

// Each line names a function that one file in this folder defines. Messages list the families in this order.
#define LULLWORK_MODEL_FAMILIES(FAMILY) \
  FAMILY(llama_family)                  \
  FAMILY(mistral_family)                \
  FAMILY(mixtral_family)                \
  FAMILY(qwen2_family)                  \
  FAMILY(qwen3_family)                  \
  FAMILY(smollm3_family)                \
  FAMILY(gemma3_family)                 \
  FAMILY(phi3_family)                   \
  FAMILY(granite_family)                \
  FAMILY(olmo2_family)                  \
  FAMILY(gpt2_family)

namespace lullwork {

#define LULLWORK_DECLARE_FAMILY(function) const ModelFamily& function();
LULLWORK_MODEL_FAMILIES(LULLWORK_DECLARE_FAMILY)
#undef LULLWORK_DECLARE_FAMILY

const std::vector<FamilyRef>& model_families();
std::optional<FamilyRef> find_model_family(std::string_view name);
// Returns the mixture of experts that models of this dense family can be joined into, if there is one.
std::optional<FamilyRef> mixture_family_of(FamilyRef dense);

// Adds a family that is defined outside this folder, as a test's is. Call it before other threads use the catalogue.
void register_model_family(FamilyRef family);

}  // namespace lullwork
