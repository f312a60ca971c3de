#include "core/jobs/model_shape.h"

#include "core/base/error.h"
#include "core/base/random.h"

namespace lullwork {
namespace {

constexpr std::string_view layer_prefix = "model.layers.";
constexpr int64_t max_weights = 16'000'000'000;

template <class Number>
void require_between(std::string_view name, Number value, Number least, Number most) {
  const bool inside = value >= least && value <= most;
  if (!inside) fail("The model's {} is {}, and must be from {} to {}.", name, value, least, most);
}

}  // namespace

void validate(const ModelShape& model) {
  require_between<int64_t>("vocabulary", model.vocabulary, 2, 1 << 20);
  require_between<int64_t>("context", model.context, 2, 1 << 17);
  require_between<int64_t>("layers", model.layers, 1, 256);
  require_between<int64_t>("width", model.width, 2, 1 << 15);
  require_between<int64_t>("heads", model.heads, 1, 256);
  require_between<int64_t>("feed_forward", model.feed_forward, 1, 1 << 17);
  require_between("rope_base", model.rope_base, 1.0, 1e12);
  require_between("norm_epsilon", model.norm_epsilon, 1e-12, 1.0);
  if (model.width % (2 * model.heads) != 0) {
    fail("The model's width ({}) must be a multiple of twice its heads ({}): positions rotate each head in pairs.",
         model.width, model.heads);
  }
  require_between<int64_t>("number of weights", element_count(model_layout(model)), 1, max_weights);
}

std::string layer_tensor(int64_t layer, std::string_view part) {
  return formatted("{}{}.{}.weight", layer_prefix, layer, part);
}

bool is_hidden_matrix(std::string_view name, size_t rank) { return rank == 2 && name.starts_with(layer_prefix); }

Layout model_layout(const ModelShape& model) {
  Layout layout = {{embedding_tensor, {model.vocabulary, model.width}},
                   {final_norm_tensor, {model.width}},
                   {head_tensor, {model.vocabulary, model.width}}};
  for (int64_t layer = 0; layer < model.layers; ++layer) {
    for (const char* part : {"input_layernorm", "post_attention_layernorm"}) {
      layout[layer_tensor(layer, part)] = {model.width};
    }
    for (const char* part : {"self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj", "self_attn.o_proj"}) {
      layout[layer_tensor(layer, part)] = {model.width, model.width};
    }
    for (const char* part : {"mlp.gate_proj", "mlp.up_proj"}) {
      layout[layer_tensor(layer, part)] = {model.feed_forward, model.width};
    }
    layout[layer_tensor(layer, "mlp.down_proj")] = {model.width, model.feed_forward};
  }
  return layout;
}

int64_t row_activation_bytes(const ModelShape& model) {
  // Two norms, fp32 in and bf16 out; queries, keys, values and their mix; the feed-forward part's four.
  const int64_t layer = (model.width * 2 * (4 + 2)) + (model.width * 4 * 2) + (model.feed_forward * 4 * 2);
  // Logits, their log-softmax and its gradient, in fp32.
  const int64_t head = model.vocabulary * 3 * 4;
  return model.context * ((model.layers * layer) + head);
}

TensorSet random_weights(const ModelShape& model, double deviation, uint64_t seed) {
  Random random(seed);
  TensorSet weights = zeros(model_layout(model));
  for (auto& [name, tensor] : weights) {
    const bool is_norm = tensor.shape.size() == 1;
    for (float& value : tensor.values) value = is_norm ? 1.0F : static_cast<float>(deviation * random.normal());
  }
  return weights;
}

}  // namespace lullwork
