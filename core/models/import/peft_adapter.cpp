#include "core/models/import/peft_adapter.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/architecture/model_weights.h"
#include "core/base/error.h"
#include "core/base/json.h"
#include "core/hub/model_files.h"
#include "core/tensors/files/safetensors.h"

namespace lullwork {
namespace {

constexpr const char* config_name = "adapter_config.json";
constexpr const char* weights_name = "adapter_model.safetensors";
constexpr int64_t max_config_bytes = 1 << 20;

bool is_set(const Json& config, const char* key) {
  return has_field(config, key) && config.at(key) != false && !config.at(key).empty();
}

void require_plain_lora(const Json& config) {
  const std::string type = has_field(config, "peft_type") ? text_field(config, "peft_type") : "LORA";
  if (type != "LORA") fail("Its peft_type is {}, and Lullwork reads only LORA.", printable(type));
  for (const char* key : {"use_dora", "use_qalora", "lora_bias", "alpha_pattern", "layer_replication",
                          "alora_invocation_tokens", "target_parameters", "trainable_token_indices"}) {
    if (is_set(config, key)) fail("It uses {}, which Lullwork does not compute. Merge it with PEFT first.", key);
  }
  // These ways of initialising an adapter change the base itself before training.
  const std::string start = lower_case(to_text(config.value("init_lora_weights", Json())));
  for (const char* way : {"pissa", "olora", "corda", "loftq"}) {
    if (start.find(way) != std::string::npos)
      fail("It began with {}, so it fits only a changed base. Convert it to plain LoRA with PEFT.", way);
  }
}

// Where PEFT also saves the frozen matrix under an adapter, the name includes PEFT's wrapper, which this removes.
StoredTensors without_wrappers(const StoredTensors& tensors) {
  constexpr std::string_view wrapper = ".base_layer";
  StoredTensors plain;
  for (const auto& [stored, tensor] : tensors) {
    std::string name = stored;
    if (const size_t start = name.find(wrapper); start != std::string::npos) name.erase(start, wrapper.size());
    plain[name] = tensor;
  }
  return plain;
}

// Even a family that stores its projections as (inputs, outputs) stores its head as (outputs, inputs).
bool is_inputs_first(const ModelShape& shape, const std::string& name) {
  return stores_inputs_first(shape) && name != head_tensor_name(shape);
}

void add_pair(const ModelShape& shape, const std::string& name, const PeftAdapter::LoraPair& pair, Tensor& tensor) {
  const bool is_transposed = is_inputs_first(shape, name) != stores_inputs_first(shape);
  if (is_transposed) tensor = transposed(tensor);
  add_low_rank(shape, tensor, pair.down.decoded(), pair.up.decoded(), pair.scale);
  if (is_transposed) tensor = transposed(tensor);
}

// PEFT trains a copy of the head or of the embedding, whichever it is told to, and leaves the other as it was.
bool changes_head_or_embedding(ModelShape shape, const PeftAdapter& adapter) {
  shape.tied_head = false;
  const ModuleNames names = module_names(shape);
  return adapter.pairs().contains(names.head) || std::ranges::any_of(adapter.saved(), [&](const auto& saved) {
           const std::optional<std::string> name = layout_name(shape, saved.first);
           return name == names.head + ".weight" || name == names.embedding + ".weight";
         });
}

}  // namespace

bool PeftAdapter::has_tokenizer() const { return std::filesystem::exists(folder_ / "tokenizer.json"); }

bool PeftAdapter::exists_in(const Path& folder) { return size_or_zero(folder / config_name) > 0; }

PeftAdapter::PeftAdapter(const Path& folder) : folder_(std::filesystem::canonical(folder)) {
  try {
    read();
  } catch (const Error& error) {
    fail("Cannot use the adapter {}. {}", folder.string(), error.what());
  }
}

void PeftAdapter::read() {
  if (size_or_zero(folder_ / config_name) > max_config_bytes)
    fail("Its {} is larger than {}.", config_name, as_size(max_config_bytes));
  const Json config = parse_json_object(read_file(folder_ / config_name), config_name);
  require_plain_lora(config);
  if (has_field(config, "base_model_name_or_path")) base_ = text_field(config, "base_model_name_or_path", 4096);
  if (has_field(config, "revision")) base_revision_ = text_field(config, "revision");
  inputs_first_ = is_set(config, "fan_in_fan_out");
  if (!std::filesystem::exists(folder_ / weights_name))
    fail("It has no {}. Lullwork reads no pickle, so save it again with safe_serialization=True.", weights_name);
  file_ = std::make_shared<MappedFile>(folder_ / weights_name);
  refuse_lfs_pointer(file_->bytes(), weights_name);

  saved_ = without_wrappers(without_peft_prefix(view_safetensors(file_->bytes())));
  const double alpha = has_field(config, "lora_alpha") ? number_field(config, "lora_alpha", 0, 1e9) : 8;
  for (const auto& [name, down] : StoredTensors(saved_)) {
    if (!name.ends_with(adapter_a_suffix)) continue;
    const std::string module = name.substr(0, name.size() - std::string_view(adapter_a_suffix).size());
    const auto up = saved_.extract(module + adapter_b_suffix);
    if (!up || down.shape.size() != 2 || up.mapped().shape.size() != 2 || up.mapped().shape[1] != down.shape[0])
      fail("Its {} has no matching lora_B.", printable(name));
    const auto rank = static_cast<double>(down.shape[0]);
    pairs_[module] = {down, up.mapped(), alpha / (is_set(config, "use_rslora") ? std::sqrt(rank) : rank)};
    saved_.erase(name);
  }
  if (pairs_.empty()) fail("It holds no lora_A tensor.");
}

WeightSource with_peft_adapter(const WeightSource& original, const PeftAdapter& adapter) {
  const WeightSource base = changes_head_or_embedding(original.shape, adapter) ? with_untied_head(original) : original;
  const ModelShape& shape = base.shape;
  const Layout layout = model_layout(shape);
  // Returns the base's name for one of the adapter's tensors, and checks its shape.
  const auto base_name_of = [&](const std::string& stored, const Shape& sizes) {
    std::string name = layout_name(shape, stored).value_or(stored);
    if (!layout.contains(name) || layout.at(name) != sizes) {
      fail("The adapter {} does not fit the base {}, which has no tensor {} of that shape.", adapter.folder().string(),
           printable(base.name), printable(stored));
    }
    return name;
  };
  std::map<std::string, PeftAdapter::LoraPair> pairs;
  for (const auto& [module, pair] : adapter.pairs()) {
    const int64_t inputs = pair.down.shape[1];
    const int64_t outputs = pair.up.shape[0];
    const std::string stored = module + ".weight";
    pairs[base_name_of(stored, is_inputs_first(shape, stored) ? Shape{inputs, outputs} : Shape{outputs, inputs})] =
        pair;
  }
  StoredTensors saved;
  for (const auto& [name, tensor] : adapter.saved()) saved[base_name_of(name, tensor.shape)] = tensor;

  WeightSource source = base;
  source.name = adapter.name();
  source.identity = adapter.folder().string();
  if (adapter.has_tokenizer()) source.tokenizer_folder = adapter.folder();
  source.open = [base, adapter, pairs, saved](const DownloadMonitor& monitor) -> TensorMaker {
    // The copy of the adapter keeps its file mapped.
    return [frozen = base.open(monitor), shape = base.shape, adapter, pairs, saved](const std::string& name) {
      Tensor tensor = saved.contains(name) ? saved.at(name).decoded() : frozen(name);
      if (const auto pair = pairs.find(name); pair != pairs.end()) add_pair(shape, name, pair->second, tensor);
      return tensor;
    };
  };
  return source;
}

}  // namespace lullwork
