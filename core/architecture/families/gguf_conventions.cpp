#include "core/architecture/families/gguf_conventions.h"

#include "core/base/error.h"

namespace lullwork {

void refuse_for_llama_cpp(const ModelShape& shape, std::string_view option) {
  fail("llama.cpp cannot run a {} model with {}. Export it with --format hf.", shape.family->name(), option);
}

void refuse_llama_only_options(const ModelShape& shape) {
  if (shape.attention_bias) refuse_for_llama_cpp(shape, "attention_bias");
  if (shape.feed_forward_bias) refuse_for_llama_cpp(shape, "mlp_bias");
  if (shape.rope_scaling) refuse_for_llama_cpp(shape, "llama3 RoPE scaling");
}

}  // namespace lullwork
