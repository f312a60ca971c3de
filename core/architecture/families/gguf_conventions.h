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
                                          .attention_output_norm = "post_attention_norm",
                                          .feed_forward_output_norm = "post_ffw_norm",
                                          .router = "ffn_gate_inp",
                                          .expert_prefix = "",
                                          .gate = "ffn_gate",
                                          .up = "ffn_up",
                                          .down = "ffn_down"};

// Throws an Error which says that llama.cpp cannot run a model of this family with that option.
[[noreturn]] void refuse_for_llama_cpp(const ModelShape& shape, std::string_view option);
// Refuses the optional biases, which llama.cpp has only for Llama and Granite.
void refuse_optional_biases(const ModelShape& shape);
// Refuses any RoPE scaling but linear scaling, YaRN and `also`. llama.cpp has the other kinds only for some families.
void refuse_other_rope_scaling(const ModelShape& shape, std::optional<RopeKind> also = std::nullopt);
// Refuses heads that do not add up to the model's width.
void refuse_own_head_width(const ModelShape& shape);

}  // namespace lullwork
