// Runs a transformer decoder of any family, as layers over named tensors. The tape gives the backward pass.
//
// A micro-batch of (B, T) tokens is flattened, so N = B x T and the activations (B, T, C) are held as (N, C). C is the
// model's width, H counts the heads, and D is a head's width.
#pragma once

#include "core/engine/model/expert_load.h"
#include "core/engine/model/kv_cache.h"
#include "core/engine/model/layers.h"
#include "core/engine/model/mixture.h"
#include "core/jobs/job.h"

namespace lullwork {

// Holds the N tokens of a micro-batch, with its rows one after the other.
struct DecoderInput {
  RowIndices ids;
  // These give each token's position within its document.
  RowIndices positions;
  std::shared_ptr<const Documents> documents;
  // True for activation checkpointing, as MemoryPlan explains.
  bool recompute = false;
  // While text is generated, this names a cache.
  CacheAccess cache;
  // This is null unless the model is a mixture of experts.
  const ExpertLoad* load = nullptr;
  // A pipeline stage gets the (N, C) output of the stage before it here, and then skips the embedding.
  Variable stream;
  // True if another stage follows, so that the final norm is left out.
  bool has_next_stage = false;
  // True if the frozen base is to run alone.
  bool skips_adapter = false;
};

class Decoder {
 public:
  // `type` is the compute type.
  Decoder(Backend& backend, const ModelRef& model, Weights weights, ElementType type);

  // Returns the hidden states (N, C), after the final norm unless another stage follows. The decoder must outlive the
  // tape.
  Variable hidden(Tape& tape, const DecoderInput& input) const;
  const Weights& weights() const { return weights_; }
  const Weight& head() const { return weights_.at(modules_.head + ".weight"); }

 private:
  // Holds what all layers of one pass share.
  struct Pass {
    Tape& tape;
    std::shared_ptr<const Documents> documents;
    CacheAccess cache;
    const ExpertLoad* load = nullptr;
    bool skips_adapter = false;
  };

  Variable embedded(Tape& tape, const DecoderInput& input) const;
  Residual run_layer(int64_t layer, const Residual& input, const Pass& pass) const;
  // Keeps only the layer's input, and runs the layer again in the backward pass.
  Variable run_layer_checkpointed(int64_t layer, const Variable& stream, const Pass& pass) const;
  // Turns (N, C) into the queries, keys and values, each (N, heads x D), with any QK norm and RoPE applied.
  std::vector<Variable> project_qkv(int64_t layer, const Variable& input, const Pass& pass) const;
  // Turns those three into (N, H x D).
  Variable self_attention(int64_t layer, std::vector<Variable> qkv, const Pass& pass) const;
  // Turns (N, C) into (N, C).
  Variable feed_forward(int64_t layer, const Variable& input, const Pass& pass) const;
  Experts experts_of(int64_t layer) const;
  Normed norm(Tape& tape, const Residual& input, const std::string& module) const;
  // Normalises a tensor that is not the residual stream, in rows that are as long as the norm's weight.
  Variable norm_alone(Tape& tape, const Variable& input, const std::string& module) const;
  // These two prepare a block's input, and its output for the residual stream. The norm's name may be empty.
  Normed block_input(Tape& tape, int64_t layer, const Residual& input, std::string_view norm_name) const;
  Variable block_output(Tape& tape, int64_t layer, const Variable& output, std::string_view norm_name) const;
  // Applies each of these linear modules of the layer to the input, and returns their outputs.
  std::vector<Variable> project(const Pass& pass, int64_t layer, const Variable& input,
                                std::initializer_list<std::string_view> modules) const;
  // Returns null if the model has no such tensor.
  const Weight* find(const std::string& name) const;

  ModelRef model_;
  ModuleNames modules_;
  TensorNames names_;
  Weights weights_;
  ElementType type_;
  RopeTable rope_table_;
  // The layers with a sliding window rotate by this table, which may be the same one.
  RopeTable window_rope_table_;
  // Zero-centred norms add these to their weights.
  DeviceTensor ones_;
};

}  // namespace lullwork
