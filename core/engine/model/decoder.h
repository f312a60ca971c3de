// Llama, Mixtral, Qwen2, Qwen3 and GPT-2, as layers over named tensors. The tape gives their backward pass.
#pragma once

#include "core/engine/model/expert_load.h"
#include "core/engine/model/layers.h"
#include "core/jobs/job.h"

namespace lullwork {

// Each layer's keys and values for the tokens of one text so far.
struct AttentionCache {
  struct Layer {
    DeviceTensor keys;  // (context, heads, D)
    DeviceTensor values;
  };
  std::map<int64_t, Layer> layers;
  int64_t length = 0;
};

// N tokens: the rows of a micro-batch, one after the other.
struct DecoderInput {
  RowIndices ids;
  // Each token's place in its document.
  RowIndices positions;
  std::shared_ptr<const Documents> documents;
  // See MemoryPlan.
  bool recompute = false;
  // Once it holds tokens, N must be 1.
  AttentionCache* cache = nullptr;
  // Of a mixture.
  const ExpertLoad* load = nullptr;
  // Of a stage: the (N, C) that the stage before it gave, in place of the embedding; and whether another follows it.
  Variable stream;
  bool goes_on = false;
};

class Decoder {
 public:
  // `type` is the compute type.
  Decoder(Backend& backend, const ModelRef& model, Weights weights, ElementType type);

  // (N, C), and after the last norm unless the input goes on. The decoder must outlive the tape.
  Variable hidden(Tape& tape, const DecoderInput& input) const;
  const Weights& weights() const { return weights_; }
  const Weight& head() const { return weights_.at(names_.head + ".weight"); }

 private:
  // What all layers of one pass share.
  struct Pass {
    Tape& tape;
    std::shared_ptr<const Documents> documents;
    AttentionCache* cache = nullptr;
    const ExpertLoad* load = nullptr;
  };

  Variable embedded(Tape& tape, const DecoderInput& input) const;
  Residual run_layer(int64_t layer, const Residual& input, const Pass& pass) const;
  Variable run_layer_checkpointed(int64_t layer, const Variable& stream, const Pass& pass) const;
  Residual llama_layer(int64_t layer, const Residual& input, const Pass& pass) const;
  Residual gpt2_layer(int64_t layer, const Residual& input, const Pass& pass) const;
  Variable feed_forward(int64_t layer, const Variable& input, const Pass& pass) const;
  // Queries, keys and values, each (N, heads x D).
  Variable self_attention(int64_t layer, std::vector<Variable> heads, const Pass& pass) const;
  Normed norm(Tape& tape, const Residual& input, const std::string& module) const;
  // One output for each of the layer's modules.
  std::vector<Variable> project(Tape& tape, int64_t layer, const Variable& input,
                                std::initializer_list<std::string_view> modules) const;
  // Null if the model has no such tensor.
  const Weight* find(const std::string& name) const;

  ModelRef model_;
  ModuleNames names_;
  Weights weights_;
  ElementType type_;
  RotationTable rotation_;
};

}  // namespace lullwork
