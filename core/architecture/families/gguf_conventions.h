// Holds what llama.cpp expects of most families in a GGUF file.
#pragma once

#include <string_view>

#include "core/architecture/model_shape.h"

namespace lullwork {

// llama.cpp gives a role the same name in nearly every architecture.
constexpr TensorNames standard_gguf_names{.model_prefix = "",
                                          .embedding = "token_embd",
                                          .position_embedding = "position_embd",
                                          .final_norm = "output_norm",
                                          .head = "output",
                                          .layer_prefix = "blk.",
                                          .attention_norm = "attn_norm",
                                          .fused_qkv = "attn_qkv",
                                          .query = "attn_q",
                                          .key = "attn_k",
                                          .value = "attn_v",
                                          .query_norm = "attn_q_norm",
                                          .key_norm = "attn_k_norm",
                                          .attention_output = "attn_output",
                                          .feed_forward_norm = "ffn_norm",
                                          .router = "",
                                          .expert_prefix = "",
                                          .gate = "ffn_gate",
                                          .up = "ffn_up",
                                          .down = "ffn_down"};

// Throws an Error which says that llama.cpp cannot run a model of this family with that option.
[[noreturn]] void refuse_for_llama_cpp(const ModelShape& shape, std::string_view option);
// Refuses the optional biases and RoPE scaling, which llama.cpp has only for Llama.
void refuse_llama_only_options(const ModelShape& shape);

}  // namespace lullwork
