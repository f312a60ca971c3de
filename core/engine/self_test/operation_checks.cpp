#include "core/engine/self_test/operation_checks.h"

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
// No size is a whole number of vectors, and rows are wider than a subgroup of any GPU.
constexpr int64_t tokens = 21;
constexpr int64_t width = 778;

// Runs one check on one back end. It makes the same inputs each time, and gathers the results.
class CheckRun {
 public:
  CheckRun(Backend& tried, ElementType compute_type) : backend(tried), type(compute_type) {}

  // Returns random numbers that are uniform over `centre` plus or minus `reach`.
  DeviceTensor numbers(const Shape& shape, ElementType of_type, double reach = 2, double centre = 0) {
    std::vector<float> values(element_count(shape));
    for (float& value : values) value = static_cast<float>(centre + (reach * ((2 * random_.uniform()) - 1)));
    // The numbers are rounded on the host, so that both back ends start from the same bits.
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

void copies(CheckRun& run) {
  const DeviceTensor wide = run.numbers({tokens, width}, f32);
  const DeviceTensor narrow = run.numbers({tokens, width}, run.type);
  run.backend.combine(narrow, wide, 0.5, narrow, -3);
  run.backend.combine(wide.rows(1, 3), narrow.rows(7, 3), 2, {}, 0);
  run.backend.fill_zero(wide.rows(5, 2));
  const DeviceTensor part = run.numbers({tokens, 90}, run.type);
  run.backend.copy_columns(part, 11, narrow, 301, 70);
  run.keep({narrow, wide, part});
}

void rows(CheckRun& run) {
  Backend& backend = run.backend;
  const RowIndices indices = upload_row_indices(backend, run.ids(tokens, 9));
  const DeviceTensor table = run.numbers({11, width}, f32);
  const DeviceTensor gathered = backend.allocate({tokens, width}, f32);
  backend.gather_rows(gathered, run.numbers({11, width}, run.type), indices.ids);
  backend.add_rows(table, run.numbers({tokens, width}, f32), indices.ids, indices.order);
  const DeviceTensor of_trained = backend.allocate({tokens, width}, f32);
  backend.gather_rows(of_trained, table, indices.ids);
  const DeviceTensor biased = run.numbers({300, 70}, run.type);
  const DeviceTensor sums = run.numbers({70}, f32);
  backend.add_column_sums(sums, biased);
  backend.add_bias(biased, run.numbers({70}, f32));
  run.keep({gathered, of_trained, table, biased, sums});
}

void sums(CheckRun& run) {
  const DeviceTensor values = run.numbers({tokens, width}, f32, 2, 1);
  for (const bool squared : {false, true}) {
    const DeviceTensor total = run.number(5000);
    run.backend.add_sum(total, values, 0.25, squared);
    run.keep({total});
  }
}

void nf4(CheckRun& run) {
  constexpr int64_t count = tokens * width;
  const DeviceTensor codes = run.backend.allocate({nf4_blocks(count) * nf4_block / 2}, ElementType::u8);
  const std::vector<int32_t> bytes = run.ids(codes.count(), 256);
  run.backend.upload(codes, std::string(bytes.begin(), bytes.end()));
  const DeviceTensor wide = run.backend.allocate({tokens, width}, run.type);
  run.backend.dequantise_nf4(wide, run.numbers({nf4_blocks(count)}, ElementType::bf16), codes);
  run.keep({wide});
}

void products_of_size(CheckRun& run, int64_t tall, int64_t wide, int64_t deep) {
  Backend& backend = run.backend;
  const ElementType type = run.type;
  const DeviceTensor input = run.numbers({tall, deep}, type);
  const DeviceTensor matrix = run.numbers({wide, deep}, type);
  const DeviceTensor output = backend.allocate({tall, wide}, type);
  backend.multiply({.result = output, .left = {input}, .right = {matrix, true}, .scale = 0.5});
  const DeviceTensor given = run.numbers({tall, wide}, type);
  const DeviceTensor back = run.numbers({tall, deep}, type, 20);
  backend.multiply({.result = back, .left = {given}, .right = {matrix}, .addend = back});
  const DeviceTensor gradient = run.numbers({wide, deep}, f32, 20);
  backend.multiply({.result = gradient, .left = {given, true}, .right = {input}, .addend = gradient});
  run.keep({output, back, gradient});
}

void products(CheckRun& run) {
  Backend& backend = run.backend;
  products_of_size(run, 136, 144, 72);
  products_of_size(run, 37, 69, 35);
  // These cover a batch, as in Muon; a long sum into a small result, as in LoRA; and a frozen matrix of 16 bits.
  const DeviceTensor batch = run.numbers({3, 24, 40}, run.type);
  const DeviceTensor gram = backend.allocate({3, 24, 24}, run.type);
  const DeviceTensor addend = run.numbers(gram.shape(), run.type, 20);
  backend.multiply({.result = gram, .left = {batch}, .right = {batch, true}, .addend = addend, .addend_scale = -3});
  const DeviceTensor tall = run.numbers({2100, 16}, run.type);
  const DeviceTensor small = run.numbers({16, 16}, f32, 2000);
  backend.multiply({.result = small, .left = {tall, true}, .right = {tall}, .scale = 2, .addend = small});
  const DeviceTensor logits = backend.allocate({24, 56}, f32);
  const DeviceTensor frozen = run.numbers({56, 40}, run.type == f32 ? ElementType::bf16 : run.type);
  backend.multiply({.result = logits, .left = {batch[1]}, .right = {frozen, true}});
  run.keep({gram, small, logits});

  const Segments segments{upload_indices(backend, std::vector<int32_t>{0, 5, 5, 24}), 19};
  for (int64_t i = 0; i < 3; ++i) {
    const DeviceTensor output = run.numbers({24, 24}, run.type);
    backend.multiply(
        {.result = output, .left = {batch[0]}, .right = {batch[i], true}, .segments = &segments, .segment = i});
    const DeviceTensor gradient = run.numbers({40, 40}, f32);
    backend.multiply({gradient, {batch[0], true}, {batch[1]}, 1, gradient, 1, &segments, i});
    run.keep({output, gradient});
  }
}

void norms(CheckRun& run) {
  Backend& backend = run.backend;
  const Shape shape = {tokens, width};
  for (const bool is_layer_norm : {false, true}) {
    Norm norm{.stream = run.numbers(shape, f32, 2, 1), .weight = run.numbers({width}, f32), .epsilon = 0.1};
    norm.branch = run.numbers(shape, run.type);
    if (is_layer_norm) norm.bias = run.numbers({width}, f32);
    norm.sum = backend.allocate(shape, f32);
    norm.normed = backend.allocate(shape, run.type);
    norm.inverse_deviations = backend.allocate({tokens}, f32);
    backend.normalise(norm);
    const NormGradients gradients{norm.sum,
                                  norm.weight,
                                  norm.inverse_deviations,
                                  is_layer_norm,
                                  run.numbers(shape, run.type, 2, 1),
                                  run.numbers(shape, f32),
                                  backend.allocate(shape, f32),
                                  run.type == f32 ? DeviceTensor() : backend.allocate(shape, run.type),
                                  run.numbers({width}, f32)};
    backend.normalise_backward(gradients);
    run.keep({norm.sum, norm.normed, gradients.stream_gradient, gradients.branch_gradient, gradients.weight_gradient});
  }
}

void rotation(CheckRun& run) {
  const RopeTable table{run.numbers({16, 33}, f32, 1), run.numbers({16, 33}, f32, 1), 4};
  for (const bool backward : {false, true}) {
    const DeviceTensor heads = run.numbers({tokens, 350}, run.type);
    run.backend.rotate(heads, table, upload_indices(run.backend, run.ids(tokens, 16)), backward);
    run.keep({heads});
  }
}

void activations(CheckRun& run) {
  for (const Activation kind : {Activation::swiglu, Activation::geglu, Activation::gelu}) {
    const DeviceTensor input = run.numbers({tokens, width}, run.type, 6);
    const DeviceTensor up = kind != Activation::gelu ? run.numbers(input.shape(), run.type) : DeviceTensor();
    const DeviceTensor output = run.backend.allocate(input.shape(), run.type);
    run.backend.activate(output, kind, input, up);
    run.backend.activate_backward(kind, input, up, run.numbers(input.shape(), run.type));
    run.keep({output, input, up});
  }
}

void attention(CheckRun& run, int64_t head_width) {
  Backend& backend = run.backend;
  // There are two rows of 83 tokens. The first is one document, and the second holds three.
  std::vector<int32_t> positions;
  for (const int32_t length : {83, 1, 70, 12}) {
    for (int32_t i = 0; i < length; ++i) positions.push_back(i);
  }
  const int64_t count = std::ssize(positions);
  const Attention packed{run.numbers({count, 4, head_width}, run.type), run.numbers({count, 2, head_width}, run.type),
                         run.numbers({count, 2, head_width}, run.type), upload_documents(backend, positions, 2)};
  for (const int64_t window : {0, 37}) {
    Attention windowed = packed;
    windowed.window = window;
    const AttentionOutput attended = backend.attend(windowed);
    const AttentionGradients gradients =
        backend.attend_backward(windowed, attended, run.numbers(packed.queries.shape(), run.type));
    run.keep({attended.output, gradients.queries, gradients.keys, gradients.values});
  }
  // The cache gets the keys in reverse order. Its tokens have no prompt, a shared one, and one of their own.
  std::vector<int32_t> slots(count);
  std::iota(slots.rbegin(), slots.rend(), 0);
  const CachedAttention cached{
      .output = backend.allocate({3, 4, head_width}, run.type),
      .queries = packed.queries.rows(3, 3),
      .keys = backend.allocate(packed.keys.shape(), run.type),
      .values = packed.values,
      .spans = upload_indices(backend, std::vector{0, 0, 9, 1, 5, 70, 90, 67, 5, 70, 80, 2}).view({3, 4}),
      .longest = 137};
  backend.scatter_rows(cached.keys, packed.keys, upload_indices(backend, slots));
  backend.attend_to_cache(cached);
  run.keep({cached.output});
}

void sampling(CheckRun& run) {
  Backend& backend = run.backend;
  constexpr int64_t vocabulary = 4099;
  for (const float temperature : {0.0F, 0.7F}) {
    const TokenSampling draw{
        .logits = run.numbers({5, vocabulary}, f32, 4, 10),
        .keys = upload_indices(backend, run.ids(10, INT32_MAX)).view({5, 2}),
        .temperature = temperature,
        .claimed = temperature > 0 ? upload_indices(backend, run.ids(5, vocabulary)) : DeviceTensor(),
        .tokens = backend.allocate({5}, ElementType::i32),
        .figures = backend.allocate({5, 3}, f32)};
    backend.sample(draw);
    run.keep({draw.tokens, draw.figures});
  }
}

void loss(CheckRun& run) {
  Backend& backend = run.backend;
  constexpr int64_t vocabulary = 4099;
  // The logits are near 100, so a kernel that does not subtract their maximum overflows.
  const DeviceTensor logits = run.numbers({5, vocabulary}, run.type, 8, 100);
  const DeviceTensor losses = backend.allocate({5}, f32);
  backend.cross_entropy(losses, logits, upload_indices(backend, run.ids(5, vocabulary)), 3);
  const DeviceTensor largest = backend.allocate({5}, f32);
  const DeviceTensor columns = backend.allocate({5}, ElementType::i32);
  backend.row_argmax(largest, columns, run.numbers({5, vocabulary}, f32, 8, -100));
  run.keep({losses, logits, largest, columns});
}

void mixture(CheckRun& run) {
  Backend& backend = run.backend;
  constexpr int64_t count = 301;
  const ExpertRoutes routes = allocate_routes(backend, count, 5, 2);
  // A faulty kernel may leave these unwritten, and the next kernel must not then reach outside its tensors.
  for (const DeviceTensor& indices : {routes.chosen, routes.places})
    backend.upload(indices, std::string(indices.bytes(), '\0'));
  const DeviceTensor counts = run.numbers({5}, f32, 20, 30);
  // The logits are fp32, so that no two of them are equal.
  backend.route(routes, counts, run.numbers({count, 5}, f32));
  const DeviceTensor sorted = run.numbers({2 * count, 70}, run.type);
  const DeviceTensor mixed = backend.allocate({count, 70}, run.type);
  backend.mix_rows(mixed, sorted, routes.places, routes.gates);
  const DeviceTensor sorted_gradient = backend.allocate(sorted.shape(), run.type);
  const DeviceTensor gates_gradient = backend.allocate({count, 2}, f32);
  backend.mix_rows_backward(sorted_gradient, gates_gradient, sorted, routes, run.numbers(mixed.shape(), run.type));
  const DeviceTensor logits_gradient = backend.allocate({count, 5}, run.type);
  backend.route_backward(logits_gradient, routes, gates_gradient, counts, 200);
  run.keep({routes.probabilities, routes.chosen, routes.gates, routes.places, routes.sources, routes.segments.offsets,
            counts, mixed, sorted_gradient, gates_gradient, logits_gradient});
}

// Takes a step that counts, and then one that is skipped because its gradients have overflowed.
void optimiser_steps(CheckRun& run, const std::function<void(const ParamGroup&, const DeviceTensor& factor)>& step) {
  Backend& backend = run.backend;
  const Shape shape = {2, 11, width};
  const ParamGroup param_group{run.numbers(shape, f32, 0.02), run.numbers(shape, f32),
                               run.type == f32 ? DeviceTensor() : backend.allocate(shape, run.type),
                               run.numbers(shape, f32), run.numbers(shape, f32, 1, 1.5)};
  const DeviceTensor factor = backend.allocate({1}, f32);
  for (const float squares : {36.0F, INFINITY}) {
    backend.clip_factor(factor, run.number(squares), {.limit = 2, .unscale = 0.5F, .skips_overflow = true});
    step(param_group, factor);
    run.keep({factor, param_group.weights, param_group.cast, param_group.exp_avg, param_group.exp_avg_sq});
  }
}

void adam(CheckRun& run) {
  optimiser_steps(run, [&](const ParamGroup& param_group, const DeviceTensor& factor) {
    run.backend.adam_step(param_group, factor, {0.8F, 0.6F, 0.9F, 0.02F, 1.5F});
  });
}

void muon(CheckRun& run) {
  optimiser_steps(run, [&](const ParamGroup& param_group, const DeviceTensor& factor) {
    const DeviceTensor direction = run.backend.allocate(param_group.weights.shape(), run.type);
    run.backend.muon_direction(direction, param_group, factor, 0.8F);
    run.backend.muon_step(param_group, direction, factor, 0.9F, 2);
  });
}

void coder(CheckRun& run) {
  const Layout layout = {{"change", {7, 587}}};
  const DeviceTensor change = run.numbers(layout.at("change"), f32, 2e-3, 5e-4);
  const std::string delta = write_delta(layout, [&](const std::string&) { return run.backend.code_delta(change); });
  run.results.push_back({layout.at("change"), CodedDelta(delta).values_of("change")});
}

// The limit is several times the type's own rounding error. Attention also rounds its weights on their way into a
// product.
double limit_for(ElementType type) {
  if (type == f32) return 1e-5;
  return type == ElementType::f16 ? 2e-3 : 1.6e-2;
}

SelfTestCheck check(std::string name, const std::function<void(CheckRun&)>& body, Backend& backend, ElementType type,
                    double limit) {
  SelfTestCheck result{std::move(name), HUGE_VAL, limit};
  const Device reference = open_reference_cpu({}, 1);
  CheckRun expected(*reference.backend, type);
  body(expected);
  CheckRun found(backend, type);
  try {
    backend.guarded([&] { body(found); });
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

SelfTestCheck check_products(Backend& backend, ElementType compute_type) {
  return check("products", products, backend, compute_type, limit_for(compute_type));
}

SelfTestCheck check_attention(Backend& backend, ElementType compute_type, int64_t head_width) {
  return check(
      formatted("attention, {} wide", head_width), [&](CheckRun& run) { attention(run, head_width); }, backend,
      compute_type, limit_for(compute_type));
}

std::vector<SelfTestCheck> check_row_operations(Backend& backend, ElementType compute_type) {
  using Case = std::pair<const char*, void (*)(CheckRun&)>;
  std::vector<SelfTestCheck> checks;
  for (const auto& [name, body] :
       {Case{"copies", copies}, Case{"rows and biases", rows}, Case{"sums", sums}, Case{"NF4", nf4},
        Case{"norms", norms}, Case{"RoPE", rotation}, Case{"activations", activations}, Case{"cross-entropy", loss},
        Case{"sampling", sampling}, Case{"routing", mixture}, Case{"AdamW", adam}, Case{"Muon", muon}})
    checks.push_back(check(name, body, backend, compute_type, limit_for(compute_type)));
  // A weight halfway between two levels may get either code.
  checks.push_back(check("delta coder", coder, backend, compute_type, 2e-2));
  return checks;
}

std::vector<SelfTestCheck> check_operations(Backend& backend, ElementType compute_type) {
  std::vector<SelfTestCheck> checks = check_row_operations(backend, compute_type);
  checks.push_back(check_products(backend, compute_type));
  for (const int64_t head_width : {22, 64, 128}) checks.push_back(check_attention(backend, compute_type, head_width));
  return checks;
}

}  // namespace lullwork
