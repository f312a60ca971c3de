#include "core/engine/model/decoder.h"

#include <cmath>

#include "core/architecture/rope.h"
#include "core/engine/backend/transfers.h"
#include "core/engine/model/linear.h"
#include "core/engine/model/mixture.h"

namespace lullwork {
namespace {

RopeTable make_rope_table(Backend& backend, const ModelShape& shape) {
  const int64_t pairs = shape.head_width() / 2;
  std::vector<float> cosines(shape.context * pairs);
  std::vector<float> sines(cosines.size());
  for (int64_t pair = 0; pair < pairs; ++pair) {
    const double frequency = rope_frequency(shape, pair);
    for (int64_t position = 0; position < shape.context; ++position) {
      const double angle = frequency * static_cast<double>(position);
      cosines[(position * pairs) + pair] = static_cast<float>(std::cos(angle));
      sines[(position * pairs) + pair] = static_cast<float>(std::sin(angle));
    }
  }
  return {upload_values(backend, {shape.context, pairs}, cosines),
          upload_values(backend, {shape.context, pairs}, sines)};
}

}  // namespace

Decoder::Decoder(Backend& backend, const ModelRef& model, Weights weights, ElementType type)
    : model_(model),
      modules_(module_names(model.shape)),
      names_(model.shape.family->tensor_names()),
      weights_(std::move(weights)),
      type_(type) {
  for (auto& [name, weight] : weights_) {
    weight.inputs_first = stores_inputs_first(model.shape) && name.starts_with(modules_.layer_prefix) &&
                          !name.ends_with(adapter_a_suffix) && !name.ends_with(adapter_b_suffix);
  }
  if (!model.shape.has_learned_positions()) rope_table_ = make_rope_table(backend, model.shape);
}

Variable Decoder::hidden(Tape& tape, const DecoderInput& input) const {
  const Pass pass{tape, input.documents, input.cache, input.load};
  Residual state{input.stream.value.defined() ? input.stream : embedded(tape, input)};
  for (int64_t layer = model_.first_layer; layer < model_.end_layer; ++layer) {
    state = input.recompute && tape.records() ? Residual{run_layer_checkpointed(layer, add_residual(tape, state), pass)}
                                              : run_layer(layer, state, pass);
  }
  return input.has_next_stage ? add_residual(tape, state) : norm(tape, state, modules_.final_norm).normed;
}

Variable Decoder::embedded(Tape& tape, const DecoderInput& input) const {
  Residual state{embed(tape, weights_.at(modules_.embedding + ".weight"), input.ids)};
  if (model_.shape.has_learned_positions())
    state.branch = embed(tape, weights_.at(modules_.positions + ".weight"), input.positions);
  return add_residual(tape, state);
}

Residual Decoder::run_layer(int64_t layer, const Residual& input, const Pass& pass) const {
  Tape& tape = pass.tape;
  const Normed first = norm(tape, input, modules_.in_layer(layer, names_.attention_norm));
  std::vector<Variable> qkv = project_qkv(layer, first.normed, pass);
  const Variable attended =
      project(tape, layer, self_attention(layer, std::move(qkv), pass), {names_.attention_output})[0];

  const Normed second = norm(tape, {first.stream, attended}, modules_.in_layer(layer, names_.feed_forward_norm));
  return {second.stream, feed_forward(layer, second.normed, pass)};
}

Variable Decoder::run_layer_checkpointed(int64_t layer, const Variable& stream, const Pass& pass) const {
  const auto run_on = [this, layer, pass](Tape& tape, const Variable& input) {
    return add_residual(tape, run_layer(layer, {input}, {tape, pass.documents, pass.cache, pass.load}));
  };
  Tape& outer = pass.tape;
  Tape forward_only(outer.backend(), false);
  // The output always needs a gradient, since the layer may hold trained tensors even if no earlier layer does.
  Variable output = outer.variable(run_on(forward_only, {stream.value}).value, true);
  outer.record([&outer, run_on, stream, slot = output.gradient] {
    Tape inner(outer.backend(), true);
    const Variable input = inner.variable(stream.value, stream.is_tracked());
    const GradientSlot output_slot = run_on(inner, input).gradient;
    inner.backward(output_slot, take_gradient(slot));
    outer.add_gradient(stream.gradient, take_gradient(input.gradient));
  });
  return output;
}

std::vector<Variable> Decoder::project_qkv(int64_t layer, const Variable& input, const Pass& pass) const {
  Tape& tape = pass.tape;
  const ModelShape& shape = model_.shape;
  std::vector<Variable> qkv;
  switch (shape.family->qkv_layout()) {
    case QkvLayout::fused:
      qkv = split_columns(tape, project(tape, layer, input, {names_.fused_qkv})[0], 3);
      break;
    case QkvLayout::separate:
      qkv = project(tape, layer, input, {names_.query, names_.key, names_.value});
      break;
  }
  // Only the queries and the keys are normalised and rotated.
  for (const size_t i : {0, 1}) {
    if (shape.family->has_qk_norm()) {
      const Variable per_head = convert(tape, qkv[i].view({-1, shape.head_width()}), ElementType::f32);  // (N x H, D)
      const std::string module = modules_.in_layer(layer, i == 0 ? names_.query_norm : names_.key_norm);
      qkv[i] = norm(tape, {per_head}, module).normed.view(qkv[i].value.shape());
    }
    if (!shape.has_learned_positions()) qkv[i] = rotate(tape, qkv[i], rope_table_, pass.documents->positions);
  }
  return qkv;
}

Variable Decoder::feed_forward(int64_t layer, const Variable& input, const Pass& pass) const {
  Tape& tape = pass.tape;
  Variable intermediate;  // (N, feed_forward)
  switch (model_.shape.family->feed_forward()) {
    case FeedForwardKind::gelu:
      intermediate = activate(tape, Activation::gelu, project(tape, layer, input, {names_.up})[0]);
      break;
    case FeedForwardKind::swiglu: {
      const std::vector<Variable> gate_and_up = project(tape, layer, input, {names_.gate, names_.up});
      intermediate = activate(tape, Activation::swiglu, gate_and_up[0], gate_and_up[1]);
      break;
    }
    case FeedForwardKind::mixture_of_experts:
      return mix_experts(tape, input, experts_of(layer), pass.load, layer);
  }
  return project(tape, layer, intermediate, {names_.down})[0];
}

Experts Decoder::experts_of(int64_t layer) const {
  const auto matrix = [&](std::string_view part) { return &weights_.at(modules_.in_layer(layer, part) + ".weight"); };
  Experts experts{.router = matrix(names_.router), .chosen = model_.shape.mixture.chosen};
  for (int64_t expert = 0; expert < model_.shape.mixture.experts; ++expert) {
    const FeedForwardParts parts = expert_parts(model_.shape.family, expert);
    experts.gate.push_back(matrix(parts.gate));
    experts.up.push_back(matrix(parts.up));
    experts.down.push_back(matrix(parts.down));
  }
  return experts;
}

Variable Decoder::self_attention(int64_t layer, std::vector<Variable> qkv, const Pass& pass) const {
  const int64_t tokens = qkv[0].value.size(0);
  for (Variable& part : qkv) part = part.view({tokens, -1, model_.shape.head_width()});  // (N, heads, D)
  const CacheAccess& access = pass.cache;
  if (access.cache == nullptr) return attend(pass.tape, qkv[0], qkv[1], qkv[2], pass.documents);
  Backend& backend = pass.tape.backend();
  const KvCache::Layer& cached = access.cache->layers.at(layer);
  backend.scatter_rows(cached.keys, qkv[1].value, access.written_slots);
  backend.scatter_rows(cached.values, qkv[2].value, access.written_slots);
  if (!access.spans.defined()) return attend(pass.tape, qkv[0], qkv[1], qkv[2], pass.documents);
  const DeviceTensor output = backend.allocate(qkv[0].value.shape(), type_);
  backend.attend_to_cache({output, qkv[0].value, cached.keys, cached.values, access.spans, access.longest});
  return {output.view({tokens, -1})};
}

Normed Decoder::norm(Tape& tape, const Residual& input, const std::string& module) const {
  return add_and_norm(tape, input, weights_.at(module + ".weight"), find(module + ".bias"), model_.shape.norm_epsilon,
                      type_);
}

std::vector<Variable> Decoder::project(Tape& tape, int64_t layer, const Variable& input,
                                       std::initializer_list<std::string_view> modules) const {
  std::vector<Linear> layers;
  for (const std::string_view part : modules) {
    const std::string module = modules_.in_layer(layer, part);
    Linear& one = layers.emplace_back(Linear{&weights_.at(module + ".weight"), find(module + ".bias")});
    if (!model_.shape.has_adapter()) continue;
    one.adapter_a = &weights_.at(module + adapter_a_suffix);
    one.adapter_b = &weights_.at(module + adapter_b_suffix);
    one.adapter_scale = model_.shape.adapter.scale();
  }
  return linear(tape, input, layers);
}

const Weight* Decoder::find(const std::string& name) const {
  const auto found = weights_.find(name);
  return found == weights_.end() ? nullptr : &found->second;
}

}  // namespace lullwork
