#include "core/engine/self_test/operation_trials.h"

#include <cmath>
#include <numeric>

#include "core/base/random.h"
#include "core/engine/backend/transfers.h"
#include "core/engine/model/micro_batch.h"
#include "core/engine/model/mixture.h"
#include "core/engine/reference/reference_device.h"
#include "core/tensors/codecs/nf4.h"

namespace lullwork {
namespace {

constexpr ElementType f32 = ElementType::f32;
// No size is a whole number of vectors, and rows are wider than a subgroup of any GPU takes.
constexpr int64_t tokens = 21;
constexpr int64_t width = 778;

// One run of a trial on one back end. It gives the same inputs each time, and gathers the results.
class Trial {
 public:
  Trial(Backend& tried, ElementType compute_type) : backend(tried), type(compute_type) {}

  // They are spread evenly over `centre` plus or minus `reach`.
  DeviceTensor numbers(const Shape& shape, ElementType of_type, double reach = 2, double centre = 0) {
    std::vector<float> values(element_count(shape));
    for (float& value : values) value = static_cast<float>(centre + (reach * ((2 * random_.uniform()) - 1)));
    // They are rounded on the host, so that both back ends start from the same bits.
    const NumberType narrow = of_type == ElementType::f16 ? NumberType::f16 : NumberType::bf16;
    DeviceTensor tensor = backend.allocate(shape, of_type);
    backend.upload(tensor, encode_values(values, of_type == f32 ? NumberType::f32 : narrow));
    return tensor;
  }
  std::vector<int32_t> ids(int64_t count, int64_t below) {
    std::vector<int32_t> all(count);
    for (int32_t& id : all) id = static_cast<int32_t>(random_.below(below));
    return all;
  }
  DeviceTensor number(float value) { return upload_values(backend, {1}, {&value, 1}); }

  void keep(std::initializer_list<DeviceTensor> tensors) {
    for (const DeviceTensor& tensor : tensors) {
      if (!tensor.defined()) continue;
      if (tensor.type() != ElementType::i32) {
        results.push_back(copy_to_host(backend, tensor));
        continue;
      }
      const std::vector<int32_t> indices = indices_to_host(backend, tensor);
      results.push_back({tensor.shape(), std::vector<float>(indices.begin(), indices.end())});
    }
  }

  Backend& backend;
  ElementType type;
  std::vector<Tensor> results;

 private:
  Random random_{1};
};

void copies(Trial& trial) {
  const DeviceTensor wide = trial.numbers({tokens, width}, f32);
  const DeviceTensor narrow = trial.numbers({tokens, width}, trial.type);
  trial.backend.combine(narrow, wide, 0.5, narrow, -3);
  trial.backend.combine(wide.rows(1, 3), narrow.rows(7, 3), 2, {}, 0);
  trial.backend.fill_zero(wide.rows(5, 2));
  const DeviceTensor part = trial.numbers({tokens, 90}, trial.type);
  trial.backend.copy_columns(part, 11, narrow, 301, 70);
  trial.keep({narrow, wide, part});
}

void rows(Trial& trial) {
  Backend& backend = trial.backend;
  const RowIndices indices = send_indices(backend, trial.ids(tokens, 9));
  const DeviceTensor table = trial.numbers({11, width}, f32);
  const DeviceTensor gathered = backend.allocate({tokens, width}, f32);
  backend.gather_rows(gathered, trial.numbers({11, width}, trial.type), indices.ids);
  backend.add_rows(table, trial.numbers({tokens, width}, f32), indices.ids, indices.order);
  const DeviceTensor of_trained = backend.allocate({tokens, width}, f32);
  backend.gather_rows(of_trained, table, indices.ids);
  const DeviceTensor biased = trial.numbers({300, 70}, trial.type);
  const DeviceTensor sums = trial.numbers({70}, f32);
  backend.add_column_sums(sums, biased);
  backend.add_bias(biased, trial.numbers({70}, f32));
  trial.keep({gathered, of_trained, table, biased, sums});
}

void sums(Trial& trial) {
  const DeviceTensor values = trial.numbers({tokens, width}, f32, 2, 1);
  for (const bool squared : {false, true}) {
    const DeviceTensor total = trial.number(5000);
    trial.backend.add_sum(total, values, 0.25, squared);
    trial.keep({total});
  }
}

void nf4(Trial& trial) {
  constexpr int64_t count = tokens * width;
  const DeviceTensor codes = trial.backend.allocate({nf4_blocks(count) * nf4_block / 2}, ElementType::u8);
  const std::vector<int32_t> bytes = trial.ids(codes.count(), 256);
  trial.backend.upload(codes, std::string(bytes.begin(), bytes.end()));
  const DeviceTensor wide = trial.backend.allocate({tokens, width}, trial.type);
  trial.backend.widen_nf4(wide, trial.numbers({nf4_blocks(count)}, ElementType::bf16), codes);
  trial.keep({wide});
}

void products_of_size(Trial& trial, int64_t tall, int64_t wide, int64_t deep) {
  Backend& backend = trial.backend;
  const ElementType type = trial.type;
  const DeviceTensor input = trial.numbers({tall, deep}, type);
  const DeviceTensor matrix = trial.numbers({wide, deep}, type);
  const DeviceTensor output = backend.allocate({tall, wide}, type);
  backend.multiply({.result = output, .left = {input}, .right = {matrix, true}, .scale = 0.5});
  const DeviceTensor given = trial.numbers({tall, wide}, type);
  const DeviceTensor back = trial.numbers({tall, deep}, type, 20);
  backend.multiply({.result = back, .left = {given}, .right = {matrix}, .addend = back});
  const DeviceTensor gradient = trial.numbers({wide, deep}, f32, 20);
  backend.multiply({.result = gradient, .left = {given, true}, .right = {input}, .addend = gradient});
  trial.keep({output, back, gradient});
}

void products(Trial& trial) {
  Backend& backend = trial.backend;
  products_of_size(trial, 136, 144, 72);
  products_of_size(trial, 37, 69, 35);
  // A batch, as Muon has; a long sum into a small result, as LoRA has; and a frozen matrix of 16 bits.
  const DeviceTensor batch = trial.numbers({3, 24, 40}, trial.type);
  const DeviceTensor gram = backend.allocate({3, 24, 24}, trial.type);
  const DeviceTensor addend = trial.numbers(gram.shape(), trial.type, 20);
  backend.multiply({.result = gram, .left = {batch}, .right = {batch, true}, .addend = addend, .addend_scale = -3});
  const DeviceTensor tall = trial.numbers({2100, 16}, trial.type);
  const DeviceTensor small = trial.numbers({16, 16}, f32, 2000);
  backend.multiply({.result = small, .left = {tall, true}, .right = {tall}, .scale = 2, .addend = small});
  const DeviceTensor logits = backend.allocate({24, 56}, f32);
  const DeviceTensor frozen = trial.numbers({56, 40}, trial.type == f32 ? ElementType::bf16 : trial.type);
  backend.multiply({.result = logits, .left = {batch[1]}, .right = {frozen, true}});
  trial.keep({gram, small, logits});

  const Segments segments{upload_indices(backend, std::vector<int32_t>{0, 5, 5, 24}), 19};
  for (int64_t i = 0; i < 3; ++i) {
    const DeviceTensor output = trial.numbers({24, 24}, trial.type);
    backend.multiply(
        {.result = output, .left = {batch[0]}, .right = {batch[i], true}, .segments = &segments, .segment = i});
    const DeviceTensor gradient = trial.numbers({40, 40}, f32);
    backend.multiply({gradient, {batch[0], true}, {batch[1]}, 1, gradient, 1, &segments, i});
    trial.keep({output, gradient});
  }
}

void norms(Trial& trial) {
  Backend& backend = trial.backend;
  const Shape shape = {tokens, width};
  for (const bool is_layer_norm : {false, true}) {
    Norm norm{.stream = trial.numbers(shape, f32, 2, 1), .weight = trial.numbers({width}, f32), .epsilon = 0.1};
    norm.branch = trial.numbers(shape, trial.type);
    if (is_layer_norm) norm.bias = trial.numbers({width}, f32);
    norm.sum = backend.allocate(shape, f32);
    norm.normed = backend.allocate(shape, trial.type);
    norm.inverse_deviations = backend.allocate({tokens}, f32);
    backend.normalise(norm);
    const NormGradients gradients{norm.sum,
                                  norm.weight,
                                  norm.inverse_deviations,
                                  is_layer_norm,
                                  trial.numbers(shape, trial.type, 2, 1),
                                  trial.numbers(shape, f32),
                                  backend.allocate(shape, f32),
                                  trial.type == f32 ? DeviceTensor() : backend.allocate(shape, trial.type),
                                  trial.numbers({width}, f32)};
    backend.normalise_backward(gradients);
    trial.keep(
        {norm.sum, norm.normed, gradients.stream_gradient, gradients.branch_gradient, gradients.weight_gradient});
  }
}

void rotation(Trial& trial) {
  const RotationTable table{trial.numbers({16, 35}, f32, 1), trial.numbers({16, 35}, f32, 1)};
  for (const bool backward : {false, true}) {
    const DeviceTensor heads = trial.numbers({tokens, 350}, trial.type);
    trial.backend.rotate(heads, table, upload_indices(trial.backend, trial.ids(tokens, 16)), backward);
    trial.keep({heads});
  }
}

void activations(Trial& trial) {
  for (const Activation kind : {Activation::swiglu, Activation::gelu}) {
    const DeviceTensor input = trial.numbers({tokens, width}, trial.type, 6);
    const DeviceTensor up = kind == Activation::swiglu ? trial.numbers(input.shape(), trial.type) : DeviceTensor();
    const DeviceTensor output = trial.backend.allocate(input.shape(), trial.type);
    trial.backend.activate(output, kind, input, up);
    trial.backend.activate_backward(kind, input, up, trial.numbers(input.shape(), trial.type));
    trial.keep({output, input, up});
  }
}

void attention(Trial& trial, int64_t head_width) {
  Backend& backend = trial.backend;
  // Two rows of 83 tokens. The first is one document, and the second holds three.
  std::vector<int32_t> positions;
  for (const int32_t length : {83, 1, 70, 12}) {
    for (int32_t i = 0; i < length; ++i) positions.push_back(i);
  }
  const int64_t count = std::ssize(positions);
  const Attention packed{trial.numbers({count, 4, head_width}, trial.type),
                         trial.numbers({count, 2, head_width}, trial.type),
                         trial.numbers({count, 2, head_width}, trial.type), send_documents(backend, positions, 2)};
  const Attended attended = backend.attend(packed);
  const AttentionGradients gradients =
      backend.attend_backward(packed, attended, trial.numbers(packed.queries.shape(), trial.type));
  const Attended next = backend.attend({packed.queries.rows(3, 1), packed.keys.rows(0, 75), packed.values.rows(0, 75),
                                        send_documents(backend, {74}, 1)});
  trial.keep({attended.output, gradients.queries, gradients.keys, gradients.values, next.output});
}

void loss(Trial& trial) {
  Backend& backend = trial.backend;
  constexpr int64_t vocabulary = 4099;
  // e^100 would overflow.
  const DeviceTensor logits = trial.numbers({5, vocabulary}, trial.type, 8, 100);
  const DeviceTensor losses = backend.allocate({5}, f32);
  backend.cross_entropy(losses, logits, upload_indices(backend, trial.ids(5, vocabulary)), 3);
  const DeviceTensor largest = backend.allocate({5}, f32);
  const DeviceTensor columns = backend.allocate({5}, ElementType::i32);
  backend.find_largest(largest, columns, trial.numbers({5, vocabulary}, f32, 8, -100));
  trial.keep({losses, logits, largest, columns});
}

void mixture(Trial& trial) {
  Backend& backend = trial.backend;
  constexpr int64_t count = 301;
  const ExpertRoutes routes = allocate_routes(backend, count, 5, 2);
  // A faulty kernel may leave these unwritten, and the next must not then reach outside its tensors.
  for (const DeviceTensor& indices : {routes.chosen, routes.places})
    backend.upload(indices, std::string(indices.bytes(), '\0'));
  const DeviceTensor counts = trial.numbers({5}, f32, 20, 30);
  // The logits are fp32, in which none of them tie.
  backend.route(routes, counts, trial.numbers({count, 5}, f32));
  const DeviceTensor sorted = trial.numbers({2 * count, 70}, trial.type);
  const DeviceTensor mixed = backend.allocate({count, 70}, trial.type);
  backend.mix_rows(mixed, sorted, routes.places, routes.gates);
  const DeviceTensor sorted_gradient = backend.allocate(sorted.shape(), trial.type);
  const DeviceTensor gates_gradient = backend.allocate({count, 2}, f32);
  backend.mix_rows_backward(sorted_gradient, gates_gradient, sorted, routes, trial.numbers(mixed.shape(), trial.type));
  const DeviceTensor logits_gradient = backend.allocate({count, 5}, trial.type);
  backend.route_backward(logits_gradient, routes, gates_gradient, counts, 200);
  trial.keep({routes.probabilities, routes.chosen, routes.gates, routes.places, routes.sources, routes.segments.offsets,
              counts, mixed, sorted_gradient, gates_gradient, logits_gradient});
}

// It takes a step that counts, and then one that is skipped because its gradients have overflowed.
void optimiser_steps(Trial& trial, const std::function<void(const Pack&, const DeviceTensor& factor)>& step) {
  Backend& backend = trial.backend;
  const Shape shape = {2, 11, width};
  const Pack pack{trial.numbers(shape, f32, 0.02), trial.numbers(shape, f32),
                  trial.type == f32 ? DeviceTensor() : backend.allocate(shape, trial.type), trial.numbers(shape, f32),
                  trial.numbers(shape, f32, 1, 1.5)};
  const DeviceTensor factor = backend.allocate({1}, f32);
  for (const float squares : {36.0F, INFINITY}) {
    backend.clip_factor(factor, trial.number(squares), {.limit = 2, .unscale = 0.5F, .skips_overflow = true});
    step(pack, factor);
    trial.keep({factor, pack.weights, pack.cast, pack.exp_avg, pack.exp_avg_sq});
  }
}

void adam(Trial& trial) {
  optimiser_steps(trial, [&](const Pack& pack, const DeviceTensor& factor) {
    trial.backend.adam_step(pack, factor, {0.8F, 0.6F, 0.9F, 0.02F, 1.5F});
  });
}

void muon(Trial& trial) {
  optimiser_steps(trial, [&](const Pack& pack, const DeviceTensor& factor) {
    const DeviceTensor direction = trial.backend.allocate(pack.weights.shape(), trial.type);
    trial.backend.muon_direction(direction, pack, factor, 0.8F);
    trial.backend.muon_step(pack, direction, factor, 0.9F, 2);
  });
}

void coder(Trial& trial) {
  const Layout layout = {{"change", {7, 587}}};
  const DeviceTensor change = trial.numbers(layout.at("change"), f32, 2e-3, 5e-4);
  const std::string delta = write_delta(layout, [&](const std::string&) { return trial.backend.code_delta(change); });
  trial.results.push_back({layout.at("change"), CodedDelta(delta).values_of("change")});
}

// The type's own rounding, several times over. Attention also rounds its weights on their way into a product.
double limit_for(ElementType type) {
  if (type == f32) return 1e-5;
  return type == ElementType::f16 ? 2e-3 : 1.6e-2;
}

SelfTestCheck check(std::string name, const std::function<void(Trial&)>& run, Backend& backend, ElementType type,
                    double limit) {
  SelfTestCheck result{std::move(name), HUGE_VAL, limit};
  const Device reference = open_reference_cpu({}, 1);
  Trial expected(*reference.backend, type);
  run(expected);
  Trial found(backend, type);
  try {
    backend.guarded([&] { run(found); });
    result.difference = worst_relative_error(found.results, expected.results);
  } catch (const DeviceReset&) {
    throw;
  } catch (const OutOfDeviceMemory&) {
    throw;
  } catch (const Error& error) {
    result.complaint = error.what();
  }
  return result;
}

}  // namespace

double worst_relative_error(const std::vector<Tensor>& found, const std::vector<Tensor>& expected) {
  double worst = 0;
  for (size_t tensor = 0; tensor < expected.size(); ++tensor) {
    double error = 0;
    double length = 0;
    for (size_t i = 0; i < expected[tensor].values.size(); ++i) {
      const double truth = expected[tensor].values[i];
      error += std::pow(found.at(tensor).values.at(i) - truth, 2);
      length += truth * truth;
    }
    if (std::isnan(error)) return HUGE_VAL;
    if (error > 0) worst = std::max(worst, std::sqrt(error / length));
  }
  return worst;
}

SelfTestCheck try_products(Backend& backend, ElementType compute_type) {
  return check("products", products, backend, compute_type, limit_for(compute_type));
}

SelfTestCheck try_attention(Backend& backend, ElementType compute_type, int64_t head_width) {
  return check(
      formatted("attention, {} wide", head_width), [&](Trial& trial) { attention(trial, head_width); }, backend,
      compute_type, limit_for(compute_type));
}

std::vector<SelfTestCheck> try_row_operations(Backend& backend, ElementType compute_type) {
  using Case = std::pair<const char*, void (*)(Trial&)>;
  std::vector<SelfTestCheck> checks;
  for (const auto& [name, run] :
       {Case{"copies", copies}, Case{"rows and biases", rows}, Case{"sums", sums}, Case{"NF4", nf4},
        Case{"norms", norms}, Case{"RoPE", rotation}, Case{"activations", activations}, Case{"cross-entropy", loss},
        Case{"routing", mixture}, Case{"AdamW", adam}, Case{"Muon", muon}})
    checks.push_back(check(name, run, backend, compute_type, limit_for(compute_type)));
  // A weight halfway between two levels may get either code.
  checks.push_back(check("delta coder", coder, backend, compute_type, 2e-2));
  return checks;
}

std::vector<SelfTestCheck> try_operations(Backend& backend, ElementType compute_type) {
  std::vector<SelfTestCheck> checks = try_row_operations(backend, compute_type);
  checks.push_back(try_products(backend, compute_type));
  for (const int64_t head_width : {22, 64, 128}) checks.push_back(try_attention(backend, compute_type, head_width));
  return checks;
}

}  // namespace lullwork
