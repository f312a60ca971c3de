#include "core/models/import/model_config.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>

#include "core/architecture/families/config_reader.h"
#include "core/base/error.h"
#include "core/base/json.h"
#include "core/models/export/export_version.h"

namespace lullwork {
namespace {

constexpr int64_t max_context = 131072;

void refuse_code_and_quantisation(const Json& json, FamilyRef family) {
  const ConfigReader config(json);
  if (config.is_filled("auto_map") && !family->ships_built_in_code()) {
    fail("It needs remote code (auto_map in config.json), and Lullwork never runs code that comes with a model.");
  }
  for (const char* const key : {"quantization_config", "quantization"}) {
    if (!config.is_filled(key)) continue;
    fail(
        "It is pre-quantised ({} in config.json). Use the model that it was made from, with --method qlora for a 4-bit "
        "base.",
        ConfigReader(json.at(key)).text_or("quant_method", key));
  }
}

// Returns a list such as "a, b and c".
std::string known_family_names() {
  std::vector<std::string> names;
  for (const FamilyRef family : model_families()) names.emplace_back(family->name());
  const std::string last = names.back();
  names.pop_back();
  return joined(names, ", ") + " and " + last;
}

// Prefers a relative, such as gemma3_text for gemma2, and then a family that is built alike.
FamilyRef nearest_family(const std::string& type, const Json& json) {
  constexpr int64_t least_shared_letters = 3;
  const auto shared_letters = [&](FamilyRef family) {
    return family->example_model().empty() ? 0 : std::ranges::mismatch(type, family->name()).in1 - type.begin();
  };
  const FamilyRef relative = std::ranges::max(model_families() | std::views::reverse, {}, shared_letters);
  if (shared_letters(relative) >= least_shared_letters) return relative;
  return has_field(json, "n_embd") ? gpt2_family : llama_family;
}

FamilyRef family_of(const Json& json) {
  const ConfigReader config(json);
  if (!has_field(json, "model_type"))
    fail("Its config.json has no model_type. Lullwork reads {}.", known_family_names());
  const std::string type = config.text_or("model_type", "");
  const std::optional<FamilyRef> family = find_model_family(type);
  if (!family) {
    const FamilyRef nearest = nearest_family(type, json);
    fail(
        "Its architecture (model_type) is \"{}\", which Lullwork cannot train. The nearest that works is {}, as in {}. "
        "Lullwork reads {}.",
        type, nearest->name(), nearest->example_model(), known_family_names());
  }
  if (!config.is_filled("architectures")) return *family;
  const std::string_view wanted = (*family)->hugging_face_class();
  const std::string found = as_text(array_field(json, "architectures", 16).front(), "architectures", 256);
  // Case is ignored, since early conversions wrote "LLaMA".
  if (lower_case(found) != lower_case(wanted)) {
    fail("It is a {}, and Lullwork reads only the language model, {}.", printable(found), wanted);
  }
  return *family;
}

}  // namespace

ModelShape shape_from_config(std::string_view config_json) {
  const Json config = parse_json_object(config_json, "config.json");
  if (has_field(config, "lullwork_export")) {
    require_version("export", integer_field(config, "lullwork_export"), export_version);
  }
  const FamilyRef family = family_of(config);
  try {
    refuse_code_and_quantisation(config, family);
    ConfigReader(config).require_flag("is_causal", true);
    ModelShape shape = family->read_config(config);
    shape.family = family;
    shape.context = std::min(shape.usual_positions(), max_context);
    validate(shape);
    return shape;
  } catch (const Error& error) {
    fail("Its architecture is {}, which Lullwork reads, but not in this form. {}", family->name(), error.what());
  }
}

}  // namespace lullwork
