#include "core/models/export/gguf_tensors.h"

#include <algorithm>
#include <array>

#include "core/architecture/rope.h"
#include "core/models/export/weight_coding.h"

namespace lullwork {
namespace {

// Says how a module's tensors are treated on their way into the file.
enum class ModuleUse : uint8_t {
  plain,
  // The module's rows are the channels that RoPE rotates.
  rotated,
  // In a mixture, the experts' matrices are stacked into one tensor.
  per_expert,
  // The embedding and the head lose the most in 4 bits, and so keep 8.
  token_table,
  // llama.cpp keeps routers and learned positions in fp32.
  exact
};

// The file lists each layer's tensors in this order.
constexpr std::array<std::pair<RequiredName TensorNames::*, ModuleUse>, 15> layer_roles = {
    {{&TensorNames::attention_norm, ModuleUse::plain},
     {&TensorNames::fused_qkv, ModuleUse::plain},
     {&TensorNames::query, ModuleUse::rotated},
     {&TensorNames::key, ModuleUse::rotated},
     {&TensorNames::value, ModuleUse::plain},
     {&TensorNames::query_norm, ModuleUse::rotated},
     {&TensorNames::key_norm, ModuleUse::rotated},
     {&TensorNames::attention_output, ModuleUse::plain},
     {&TensorNames::attention_output_norm, ModuleUse::plain},
     {&TensorNames::feed_forward_norm, ModuleUse::plain},
     {&TensorNames::router, ModuleUse::exact},
     {&TensorNames::gate, ModuleUse::per_expert},
     {&TensorNames::up, ModuleUse::per_expert},
     {&TensorNames::down, ModuleUse::per_expert},
     {&TensorNames::feed_forward_output_norm, ModuleUse::plain}}};

// Reorders each head's rows so that the channels i and i + D / 2, which RoPE rotates together, become neighbours.
Tensor interleaved(const Tensor& tensor, int64_t head_width) {
  Tensor result = tensor;
  const int64_t columns = std::ssize(tensor.values) / tensor.shape[0];
  for (int64_t row = 0; row < tensor.shape[0]; ++row) {
    const int64_t channel = row % head_width;
    const int64_t source = row - channel + (channel / 2) + ((channel % 2) * (head_width / 2));
    std::copy_n(&tensor.values[source * columns], columns, &result.values[row * columns]);
  }
  return result;
}

class TensorLister {
 public:
  TensorLister(GgufFile& file, const TrainedModel& model, const GgufMapping& mapping, const MergedWeights& weights)
      : file_(file), shape_(model.shape), type_(model.weight_type), mapping_(mapping), weights_(weights) {}

  void add_all() {
    const TensorNames names = shape_.family->tensor_names();
    const ModuleNames modules = module_names(shape_);
    const ModuleNames gguf_modules{.layer_prefix = std::string(mapping_.names.layer_prefix)};
    add_module(modules.embedding, mapping_.names.embedding, ModuleUse::token_table);
    add_module(modules.positions, mapping_.names.position_embedding, ModuleUse::exact);
    if (shape_.rope_scaling) add_rope_divisors(*shape_.rope_scaling);
    for (int64_t layer = 0; layer < shape_.layers; ++layer) {
      for (const auto& [role, use] : layer_roles) {
        const std::string gguf_name = gguf_modules.in_layer(layer, mapping_.names.*role);
        if (use == ModuleUse::per_expert && shape_.is_mixture()) {
          add_experts(modules.in_layer(layer, names.expert_prefix), names.*role, gguf_name);
        } else {
          add_module(modules.in_layer(layer, names.*role), gguf_name, use);
        }
      }
    }
    add_module(modules.final_norm, mapping_.names.final_norm, ModuleUse::plain);
    // Where the file has no head, llama.cpp uses the embedding.
    if (!shape_.tied_head || mapping_.needs_head) add_module(modules.head, mapping_.names.head, ModuleUse::token_table);
  }

 private:
  WeightType type_for(const Shape& sizes, ModuleUse use) const {
    if (sizes.size() == 1 || use == ModuleUse::exact) return WeightType::f32;
    if (!is_quantised(type_)) return type_;
    if (sizes.back() % quantised_block != 0) return WeightType::f16;
    return use == ModuleUse::token_table ? WeightType::q8_0 : type_;
  }

  // Adds the module's weight and its bias, as far as the model has them.
  void add_module(const std::string& module, std::string_view gguf_name, ModuleUse use) {
    for (const char* suffix : {".weight", ".bias"}) {
      const auto found = weights_.layout().find(module + suffix);
      if (found == weights_.layout().end()) continue;
      Shape sizes = found->second;
      // llama.cpp wants every matrix as (outputs, inputs), and multiplies by a norm's weight as it is.
      const bool transposes = stores_inputs_first(shape_) && is_hidden_matrix(found->first, sizes.size());
      const bool adds_one = sizes.size() == 1 && found->first.ends_with(".weight") &&
                            shape_.family->norm() == NormKind::zero_centred_rms_norm;
      const int64_t interleaved_width =
          use == ModuleUse::rotated && mapping_.rope == GgufRope::interleaved ? shape_.head_width() : 0;
      if (transposes) std::ranges::reverse(sizes);
      file_.add_tensor(std::string(gguf_name) + suffix, sizes, type_for(sizes, use),
                       [&weights = weights_, found, transposes, adds_one, interleaved_width] {
                         Tensor tensor = weights.tensor(found->first);
                         if (adds_one) std::ranges::for_each(tensor.values, [](float& value) { value += 1; });
                         if (transposes) tensor = transposed(tensor);
                         if (interleaved_width > 0) tensor = interleaved(tensor, interleaved_width);
                         return tensor;
                       });
    }
  }

  void add_experts(const std::string& prefix, std::string_view part, const std::string& gguf_name) {
    std::vector<std::string> names;
    names.reserve(shape_.mixture.experts);
    for (int64_t expert = 0; expert < shape_.mixture.experts; ++expert)
      names.push_back(formatted("{}{}.{}.weight", prefix, expert, part));
    Shape sizes = weights_.layout().at(names.front());
    sizes.insert(sizes.begin(), shape_.mixture.experts);
    file_.add_tensor(gguf_name + ".weight", sizes, type_for(sizes, ModuleUse::plain),
                     [&weights = weights_, names, sizes] {
                       Tensor stack{sizes, {}};
                       for (const std::string& name : names)
                         std::ranges::copy(weights.tensor(name).values, std::back_inserter(stack.values));
                       return stack;
                     });
  }

  void add_rope_divisors(const RopeScaling& scaling) {
    const auto add = [&](std::string_view name, const std::vector<double>& divisors) {
      const Tensor tensor{{std::ssize(divisors)}, {divisors.begin(), divisors.end()}};
      file_.add_tensor(name, tensor.shape, WeightType::f32, [tensor] { return Tensor(tensor); });
    };
    if (scaling.kind == RopeKind::longrope) {
      add("rope_factors_long.weight", scaling.long_divisors);
      add("rope_factors_short.weight", scaling.short_divisors);
    } else if (scaling.kind == RopeKind::llama3) {
      std::vector<double> divisors(shape_.rotated_width() / 2);
      for (int64_t pair = 0; pair < std::ssize(divisors); ++pair) divisors[pair] = rope_frequency_divisor(shape_, pair);
      add("rope_freqs.weight", divisors);
    }
  }

  GgufFile& file_;
  const ModelShape& shape_;
  WeightType type_;
  const GgufMapping& mapping_;
  const MergedWeights& weights_;
};

}  // namespace

void add_tensors(GgufFile& file, const TrainedModel& model, const GgufMapping& mapping, const MergedWeights& weights) {
  TensorLister(file, model, mapping, weights).add_all();
}

}  // namespace lullwork
