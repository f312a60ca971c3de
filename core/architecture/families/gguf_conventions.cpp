#include "core/architecture/families/gguf_conventions.h"

#include "core/base/error.h"

namespace lullwork {

void refuse_for_llama_cpp(const ModelShape& shape, std::string_view option) {
  fail("llama.cpp cannot run a {} model with {}. Export it with --format hf.", shape.family->name(), option);
}

void refuse_optional_biases(const ModelShape& shape) {
  if (shape.attention_bias) refuse_for_llama_cpp(shape, "attention_bias");
  if (shape.feed_forward_bias) refuse_for_llama_cpp(shape, "mlp_bias");
}

void refuse_other_rope_scaling(const ModelShape& shape, std::optional<RopeKind> also) {
  if (!shape.rope_scaling) return;
  const RopeScaling& scaling = *shape.rope_scaling;
  if (scaling.kind == RopeKind::yarn) {
    const RopeScaling usual = usual_yarn();
    if (scaling.low_frequency_factor != usual.low_frequency_factor ||
        scaling.high_frequency_factor != usual.high_frequency_factor)
      refuse_for_llama_cpp(shape, "a beta_fast or beta_slow of its own");
  } else if (scaling.kind != RopeKind::linear && scaling.kind != also) {
    refuse_for_llama_cpp(shape, formatted("{} RoPE scaling", name_of(scaling.kind)));
  }
}

void refuse_own_head_width(const ModelShape& shape) {
  if (shape.heads * shape.head_width() != shape.width) refuse_for_llama_cpp(shape, "a head_dim of its own");
}

}  // namespace lullwork
