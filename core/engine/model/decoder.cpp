#include "core/engine/model/decoder.h"

#include <cmath>
#include <utility>

#include "core/architecture/rope.h"
#include "core/engine/backend/transfers.h"
#include "core/engine/model/linear.h"
#include "core/engine/model/mixture.h"

namespace lullwork {
namespace {

RopeTable make_rope_table(Backend& backend, const ModelShape& shape) {
  const int64_t pairs = shape.rotated_width() / 2;
  const double gain = shape.rope_scaling ? shape.rope_scaling->attention_factor : 1;
  std::vector<float> cosines(shape.context * pairs);
  std::vector<float> sines(cosines.size());
  for (int64_t pair = 0; pair < pairs; ++pair) {
    const double frequency = rope_frequency(shape, pair);
    for (int64_t position = 0; position < shape.context; ++position) {
      const double angle = frequency * static_cast<double>(position);
      cosines[(position * pairs) + pair] = static_cast<float>(gain * std::cos(angle));
      sines[(position * pairs) + pair] = static_cast<float>(gain * std::sin(angle));
    }
  }
  return {upload_values(backend, {shape.context, pairs}, cosines),
          upload_values(backend, {shape.context, pairs}, sines), shape.head_width() - shape.rotated_width()};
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
  if (!model.shape.has_learned_positions()) window_rope_table_ = rope_table_ = make_rope_table(backend, model.shape);
  if (model.shape.window.rope_base > 0) {
    ModelShape local = model.shape;
    local.rope_base = model.shape.window.rope_base;
    local.rope_scaling.reset();
    window_rope_table_ = make_rope_table(backend, local);
  }
  if (model.shape.family->norm() == NormKind::zero_centred_rms_norm) {
    const int64_t widest = std::max(model.shape.width, model.shape.heads * model.shape.head_width());
    ones_ = upload_values(backend, {widest}, std::vector<float>(widest, 1));
  }
}

Variable Decoder::hidden(Tape& tape, const DecoderInput& input) const {
  const Pass pass{tape, input.documents, input.cache, input.load, input.skips_adapter};
  Residual state{input.stream.value.defined() ? input.stream : embedded(tape, input)};
  for (int64_t layer = model_.first_layer; layer < model_.end_layer; ++layer) {
    state = input.recompute && tape.records() ? Residual{run_layer_checkpointed(layer, add_residual(tape, state), pass)}
                                              : run_layer(layer, state, pass);
  }
  if (input.has_next_stage) return add_residual(tape, state);
  // The head is linear, so dividing its input divides the logits.
  return scale(tape, norm(tape, state, modules_.final_norm).normed, 1 / model_.shape.multipliers.logits_divisor);
}

Variable Decoder::embedded(Tape& tape, const DecoderInput& input) const {
  const ModelShape& shape = model_.shape;
  const double factor = shape.multipliers.embedding * (shape.family->scales_embedding() ? std::sqrt(shape.width) : 1);
  Residual state{scale(tape, embed(tape, weights_.at(modules_.embedding + ".weight"), input.ids), factor)};
  if (shape.has_learned_positions())
    state.branch = embed(tape, weights_.at(modules_.positions + ".weight"), input.positions);
  return add_residual(tape, state);
}

Residual Decoder::run_layer(int64_t layer, const Residual& input, const Pass& pass) const {
  Tape& tape = pass.tape;
  const Normed first = block_input(tape, layer, input, names_.attention_norm);
  std::vector<Variable> qkv = project_qkv(layer, first.normed, pass);
  const Variable attended =
      project(pass, layer, self_attention(layer, std::move(qkv), pass), {names_.attention_output})[0];

  const Residual middle{first.stream, block_output(tape, layer, attended, names_.attention_output_norm)};
  const Normed second = block_input(tape, layer, middle, names_.feed_forward_norm);
  const Variable fed = feed_forward(layer, second.normed, pass);
  return {second.stream, block_output(tape, layer, fed, names_.feed_forward_output_norm)};
}

Normed Decoder::block_input(Tape& tape, int64_t layer, const Residual& input, std::string_view norm_name) const {
  if (!norm_name.empty()) return norm(tape, input, modules_.in_layer(layer, norm_name));
  const Variable stream = add_residual(tape, input);
  return {stream, convert(tape, stream, type_)};
}

Variable Decoder::block_output(Tape& tape, int64_t layer, const Variable& output, std::string_view norm_name) const {
  return scale(tape, norm_name.empty() ? output : norm_alone(tape, output, modules_.in_layer(layer, norm_name)),
               model_.shape.multipliers.residual);
}

Variable Decoder::run_layer_checkpointed(int64_t layer, const Variable& stream, const Pass& pass) const {
  const auto run_on = [this, layer, pass](Tape& tape, const Variable& input) {
    return add_residual(tape,
                        run_layer(layer, {input}, {tape, pass.documents, pass.cache, pass.load, pass.skips_adapter}));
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
    case QkvLayout::fused: {
      const int64_t keys = shape.key_value_heads() * shape.head_width();
      qkv = split_columns(tape, project(pass, layer, input, {names_.fused_qkv})[0],
                          {shape.heads * shape.head_width(), keys, keys});
      break;
    }
    case QkvLayout::separate:
      qkv = project(pass, layer, input, {names_.query, names_.key, names_.value});
      break;
  }
  // Only the queries and the keys are normalised and rotated.
  for (const size_t i : {0, 1}) {
    if (shape.family->qk_norm() != QkNorm::none)
      qkv[i] = norm_alone(tape, qkv[i], modules_.in_layer(layer, i == 0 ? names_.query_norm : names_.key_norm));
    if (shape.has_learned_positions() || shape.unrotated_layers[layer]) continue;
    const RopeTable& table = shape.window.layers[layer] ? window_rope_table_ : rope_table_;
    qkv[i] = rotate(tape, qkv[i], table, pass.documents->positions);
  }
  // The back ends divide the scores by sqrt(D), so another multiplier goes into the queries.
  if (shape.multipliers.attention > 0)
    qkv[0] = scale(tape, qkv[0], shape.multipliers.attention * std::sqrt(shape.head_width()));
  return qkv;
}

Variable Decoder::feed_forward(int64_t layer, const Variable& input, const Pass& pass) const {
  Tape& tape = pass.tape;
  Variable intermediate;  // (N, feed_forward)
  const FeedForwardKind kind = model_.shape.family->feed_forward();
  switch (kind) {
    case FeedForwardKind::gelu:
      intermediate = activate(tape, Activation::gelu, project(pass, layer, input, {names_.up})[0]);
      break;
    case FeedForwardKind::geglu:
    case FeedForwardKind::swiglu: {
      const std::vector<Variable> gate_and_up = project(pass, layer, input, {names_.gate, names_.up});
      const Activation activation = kind == FeedForwardKind::geglu ? Activation::geglu : Activation::swiglu;
      intermediate = activate(tape, activation, gate_and_up[0], gate_and_up[1]);
      break;
    }
    case FeedForwardKind::fused_swiglu: {
      const int64_t half = model_.shape.feed_forward;
      const std::vector<Variable> gate_and_up =
          split_columns(tape, project(pass, layer, input, {names_.up})[0], {half, half});
      intermediate = activate(tape, Activation::swiglu, gate_and_up[0], gate_and_up[1]);
      break;
    }
    case FeedForwardKind::mixture_of_experts:
      return mix_experts(tape, input, experts_of(layer), pass.load, layer);
  }
  return project(pass, layer, intermediate, {names_.down})[0];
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
  const int64_t window = model_.shape.window.layers[layer] ? model_.shape.window.tokens : 0;
  if (access.cache == nullptr) return attend(pass.tape, qkv[0], qkv[1], qkv[2], pass.documents, window);
  Backend& backend = pass.tape.backend();
  const KvCache::Layer& cached = access.cache->layers.at(layer);
  backend.scatter_rows(cached.keys, qkv[1].value, access.written_slots);
  backend.scatter_rows(cached.values, qkv[2].value, access.written_slots);
  if (!access.spans.defined()) return attend(pass.tape, qkv[0], qkv[1], qkv[2], pass.documents, window);
  const DeviceTensor output = backend.allocate(qkv[0].value.shape(), type_);
  backend.attend_to_cache({output, qkv[0].value, cached.keys, cached.values,
                           window > 0 ? access.windowed_spans : access.spans, access.longest});
  return {output.view({tokens, -1})};
}

Normed Decoder::norm(Tape& tape, const Residual& input, const std::string& module) const {
  Weight weight = weights_.at(module + ".weight");
  if (ones_.defined()) {
    // Adding a constant leaves the weight's gradient as it is.
    const DeviceTensor stored = std::exchange(weight.value, tape.backend().allocate(weight.shape, ElementType::f32));
    tape.backend().combine(weight.value, stored, 1, ones_.rows(0, stored.count()), 1);
  }
  return add_and_norm(tape, input, weight, find(module + ".bias"), model_.shape.norm_epsilon, type_);
}

Variable Decoder::norm_alone(Tape& tape, const Variable& input, const std::string& module) const {
  const int64_t length = weights_.at(module + ".weight").shape.at(0);
  return norm(tape, {convert(tape, input.view({-1, length}), ElementType::f32)}, module)
      .normed.view(input.value.shape());
}

std::vector<Variable> Decoder::project(const Pass& pass, int64_t layer, const Variable& input,
                                       std::initializer_list<std::string_view> modules) const {
  std::vector<Linear> layers;
  for (const std::string_view part : modules) {
    const std::string module = modules_.in_layer(layer, part);
    Linear& one = layers.emplace_back(Linear{&weights_.at(module + ".weight"), find(module + ".bias")});
    if (!model_.shape.has_adapter() || pass.skips_adapter) continue;
    one.adapter_a = &weights_.at(module + adapter_a_suffix);
    one.adapter_b = &weights_.at(module + adapter_b_suffix);
    one.adapter_scale = model_.shape.adapter.scale();
  }
  return linear(pass.tape, input, layers);
}

const Weight* Decoder::find(const std::string& name) const {
  const auto found = weights_.find(name);
  return found == weights_.end() ? nullptr : &found->second;
}

}  // namespace lullwork
