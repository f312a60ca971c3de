#include "core/engine/torch/kernel_checks.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/clock.h"
#include "core/base/random.h"
#include "core/engine/backend/transfers.h"
#include "core/tensors/codecs/nf4.h"

namespace lullwork {
namespace {

using enum ElementType;
using TestOutputs = std::vector<DeviceTensor>;

// Neither size is a multiple of a vector's length, and a row is wider than one warp of a GPU covers.
constexpr int64_t test_tokens = 21;
constexpr int64_t test_width = 778;

// TestInputs generates the same random tensors each time.
class TestInputs {
 public:
  TestInputs(Backend& on, ElementType compute_type) : backend(on), type(compute_type) {}

  std::vector<float> values(int64_t count, double low = -2, double high = 2) {
    std::vector<float> drawn(count);
    for (float& value : drawn) value = static_cast<float>(low + ((high - low) * random_.uniform()));
    return drawn;
  }
  DeviceTensor uniform(const Shape& shape, ElementType of_type = f32, double low = -2, double high = 2) {
    return converted(backend, upload_values(backend, shape, values(element_count(shape), low, high)), of_type);
  }
  DeviceTensor full(const Shape& shape, double value, ElementType of_type = f32) {
    return uniform(shape, of_type, value, value);
  }
  DeviceTensor empty(const Shape& shape, ElementType of_type = f32) const { return backend.allocate(shape, of_type); }
  DeviceTensor ids(int32_t count, int32_t below) const {
    std::vector<int32_t> indices(count);
    for (int32_t i = 0; i < count; ++i) indices[i] = i * 37 % below;
    return upload_indices(backend, indices);
  }
  // This back end reads only the documents' offsets.
  std::shared_ptr<const Documents> documents(const std::vector<int32_t>& offsets) const {
    return std::make_shared<Documents>(Documents{.offsets = upload_indices(backend, offsets), .host_offsets = offsets});
  }

  Backend& backend;
  ElementType type;

 private:
  Random random_{1};
};

TestOutputs run_matmuls(TestInputs& inputs) {
  const DeviceTensor left = inputs.uniform({200, 136}, inputs.type);
  const DeviceTensor right = inputs.uniform({200, 168}, inputs.type);
  const DeviceTensor sum = inputs.uniform({168, 136}, f32, -20, 20);
  inputs.backend.multiply({.result = sum, .left = {right, true}, .right = {left}, .addend = sum});
  const DeviceTensor logits = inputs.empty({200, 168});
  inputs.backend.multiply(
      {.result = logits, .left = {left}, .right = {converted(inputs.backend, sum, inputs.type), true}});
  const DeviceTensor mixed = inputs.empty({2, 100, 168}, inputs.type);
  inputs.backend.multiply({.result = mixed,
                           .left = {left.view({2, 100, 136})},
                           .right = {inputs.uniform({2, 136, 168}, inputs.type)},
                           .scale = 0.5,
                           .addend = right.view({2, 100, 168}),
                           .addend_scale = -3});
  TestOutputs results = {sum, logits, mixed};
  for (const int64_t rows : {5, 21}) {
    results.push_back(inputs.uniform({rows, 200}, inputs.type));
    inputs.backend.multiply(
        {.result = results.back(), .left = {left.rows(0, rows)}, .right = {left, true}, .addend = results.back()});
  }
  return results;
}

// Runs RMSNorm with a residual branch, and LayerNorm without one.
TestOutputs run_norms(TestInputs& inputs) {
  const Shape shape = {test_tokens, test_width};
  TestOutputs results;
  for (const bool is_layer_norm : {false, true}) {
    const DeviceTensor stream = inputs.uniform(shape, f32, -1, 2);
    const Norm norm{.stream = stream,
                    .branch = is_layer_norm ? DeviceTensor() : inputs.uniform(shape, inputs.type),
                    .weight = inputs.uniform({test_width}, f32, 0, 2),
                    .bias = is_layer_norm ? inputs.uniform({test_width}) : DeviceTensor(),
                    .epsilon = 0.1,
                    .sum = is_layer_norm ? stream : inputs.empty(shape),
                    .normed = inputs.empty(shape, inputs.type),
                    .inverse_deviations = inputs.empty({test_tokens})};
    inputs.backend.normalise(norm);
    const NormGradients gradients{.sum = norm.sum,
                                  .weight = norm.weight,
                                  .inverse_deviations = norm.inverse_deviations,
                                  .is_layer_norm = is_layer_norm,
                                  .normed_gradient = inputs.uniform(shape, inputs.type, -1, 2),
                                  .sum_gradient = is_layer_norm ? DeviceTensor() : inputs.uniform(shape),
                                  .stream_gradient = inputs.empty(shape),
                                  .branch_gradient = inputs.empty(shape, inputs.type),
                                  .weight_gradient = inputs.uniform({test_width})};
    inputs.backend.normalise_backward(gradients);
    results.insert(results.end(), {norm.sum, norm.normed, gradients.stream_gradient, gradients.branch_gradient,
                                   gradients.weight_gradient});
  }
  return results;
}

TestOutputs run_rope(TestInputs& inputs) {
  const RopeTable table = {inputs.uniform({16, 33}), inputs.uniform({16, 33}), 4};
  TestOutputs results;
  for (const bool backward : {false, true}) {
    results.push_back(inputs.uniform({test_tokens, 350}, inputs.type));
    inputs.backend.rotate(results.back(), table, inputs.ids(test_tokens, 16), backward);
  }
  return results;
}

TestOutputs run_swiglu(TestInputs& inputs) {
  const DeviceTensor gate = inputs.uniform({test_tokens, test_width}, inputs.type, -8, 8);
  const DeviceTensor up = inputs.uniform(gate.shape(), inputs.type);
  const DeviceTensor output = inputs.empty(gate.shape(), inputs.type);
  inputs.backend.activate(output, Activation::swiglu, gate, up);
  inputs.backend.activate_backward(Activation::swiglu, gate, up, inputs.uniform(gate.shape(), inputs.type));
  return {output, gate, up};
}

// The loss of a job without gradients is taken from fp32 logits in every precision.
TestOutputs run_cross_entropy(TestInputs& inputs) {
  constexpr int32_t vocabulary = 4099;
  TestOutputs results;
  for (const ElementType type : {inputs.type, f32}) {
    // The logits lie around 100, where e^x would overflow unless the maximum is subtracted.
    const DeviceTensor logits = inputs.uniform({5, vocabulary}, type, 92, 108);
    const DeviceTensor losses = inputs.empty({5});
    inputs.backend.cross_entropy(losses, logits, inputs.ids(5, vocabulary), 3);
    results.insert(results.end(), {losses, logits});
  }
  return results;
}

// Runs one optimiser step that counts, and one that is skipped because its gradients have overflowed.
TestOutputs run_steps(TestInputs& inputs, const Shape& shape,
                      const std::function<void(const ParamGroup& param_group, const DeviceTensor& factor)>& step) {
  ParamGroup param_group{.weights = inputs.uniform(shape, f32, -0.2, 0.2),
                         .gradients = inputs.uniform(shape),
                         .exp_avg = inputs.uniform(shape),
                         .exp_avg_sq = inputs.uniform(shape, f32, 0, 2)};
  if (inputs.type != f32) param_group.cast = converted(inputs.backend, param_group.weights, inputs.type);
  step(param_group, inputs.full({1}, 0.7));
  param_group.gradients = upload_values(inputs.backend, shape, std::vector<float>(element_count(shape), INFINITY));
  step(param_group, inputs.full({1}, -1));
  return {param_group.weights, param_group.cast.defined() ? param_group.cast : param_group.weights, param_group.exp_avg,
          param_group.exp_avg_sq};
}

TestOutputs run_adam(TestInputs& inputs) {
  return run_steps(inputs, {2, 3, test_width}, [&](const ParamGroup& param_group, const DeviceTensor& factor) {
    inputs.backend.adam_step(param_group, factor, {0.8F, 0.6F, 0.9F, 0.2F, 1.5F});
  });
}

TestOutputs run_muon(TestInputs& inputs) {
  return run_steps(inputs, {2, 8, test_width}, [&](const ParamGroup& param_group, const DeviceTensor& factor) {
    const DeviceTensor direction = inputs.empty(param_group.weights.shape(), inputs.type);
    inputs.backend.muon_direction(direction, param_group, factor, 0.8F);
    inputs.backend.muon_step(param_group, direction, factor, 0.9F, 8);
  });
}

TestOutputs run_delta_codec(TestInputs& inputs) {
  const Shape shape = {7, 587};
  std::vector<float> values = inputs.values(element_count(shape));
  for (float& value : values) value = ((value * value * value) + 0.5F) * 1e-3F;
  const DeviceTensor change = upload_values(inputs.backend, shape, values);
  const std::string delta =
      write_delta({{"change", shape}}, [&](const std::string&) { return inputs.backend.code_delta(change); });
  return {upload_values(inputs.backend, shape, CodedDelta(delta).values_of("change"))};
}

TestOutputs run_nf4(TestInputs& inputs) {
  const DeviceTensor matrix = inputs.empty({7, 587}, inputs.type);
  const std::string bytes = encode_nf4(inputs.values(matrix.count()));
  const DeviceTensor scales = inputs.empty({nf4_blocks(matrix.count())}, bf16);
  const DeviceTensor codes = inputs.empty({scales.count() * nf4_block / 2}, u8);
  inputs.backend.upload(scales, std::string_view(bytes).substr(0, scales.bytes()));
  inputs.backend.upload(codes, std::string_view(bytes).substr(scales.bytes()));
  inputs.backend.dequantise_nf4(matrix, scales, codes);
  return {matrix};
}

TestOutputs run_cached_attention(TestInputs& inputs) {
  const CachedAttention attention{
      .output = inputs.empty({3, 4, 70}, inputs.type),
      .queries = inputs.uniform({3, 4, 70}, inputs.type),
      .keys = inputs.uniform({300, 2, 70}, inputs.type),
      .values = inputs.uniform({300, 2, 70}, inputs.type),
      .spans = upload_indices(inputs.backend, std::vector{0, 0, 9, 1, 5, 70, 90, 201, 5, 70, 80, 2}),
      .longest = 271};
  inputs.backend.attend_to_cache(attention);
  return {attention.output};
}

// The figures of claimed tokens depend on the drawn tokens, and so check those too.
TestOutputs run_sampling(TestInputs& inputs) {
  constexpr int32_t vocabulary = 4099;
  const TokenSampling sampling{.logits = inputs.uniform({5, vocabulary}, f32, 6, 14),
                               .keys = upload_indices(inputs.backend, std::vector{1, 2, -3, 4, 5, -6, -7, -8, 0, 0}),
                               .temperature = 0.7F,
                               .claimed = inputs.ids(5, vocabulary),
                               .tokens = inputs.empty({5}, i32),
                               .figures = inputs.empty({5, 3})};
  inputs.backend.sample(sampling);
  return {sampling.figures};
}

// Runs equally long and packed documents, with grouped heads of the two widths that most models have. The
// packed ones have a sliding window.
TestOutputs run_attention(TestInputs& inputs) {
  constexpr int32_t length = 300;
  TestOutputs results;
  for (const auto& [head_width, offsets] :
       {std::pair<int64_t, std::vector<int32_t>>{64, {0, length / 2, length}}, {128, {0, 1, 170, 177, length}}}) {
    const Attention attention{.queries = inputs.uniform({length, 2, head_width}, inputs.type),
                              .keys = inputs.uniform({length, 1, head_width}, inputs.type),
                              .values = inputs.uniform({length, 1, head_width}, inputs.type),
                              .documents = inputs.documents(offsets),
                              .window = head_width == 128 ? 140 : 0};
    const AttentionOutput attended = inputs.backend.attend(attention);
    const AttentionGradients gradients =
        inputs.backend.attend_backward(attention, attended, inputs.uniform(attended.output.shape(), inputs.type));
    results.insert(results.end(), {attended.output, gradients.queries, gradients.keys, gradients.values});
  }
  return results;
}

// Returns the largest relative L2 error among the results.
double worst_error(Backend& backend, const TestOutputs& found, const TestOutputs& expected) {
  double worst = 0;
  for (size_t output = 0; output < expected.size(); ++output) {
    const std::vector<float> values = copy_to_host(backend, found.at(output)).values;
    const std::vector<float> reference = copy_to_host(backend, expected[output]).values;
    double squared_error = 0;
    double squared_norm = 0;
    for (size_t i = 0; i < reference.size(); ++i) {
      const double right = reference[i];
      squared_error += (values.at(i) - right) * (values.at(i) - right);
      squared_norm += right * right;
    }
    const double error = std::sqrt(squared_error / squared_norm);
    worst = std::isnan(error) ? HUGE_VAL : std::max(worst, error);
  }
  return worst;
}

// A shortage of memory and a lost device say nothing about a kernel, so those errors are passed on.
SelfTestCheck run_check(const char* name, double limit, const std::function<double()>& difference) {
  try {
    return {name, difference(), limit};
  } catch (const OutOfDeviceMemory&) {
    throw;
  } catch (const DeviceReset&) {
    throw;
  } catch (const Error& error) {
    return {name, HUGE_VAL, limit, error.what()};
  }
}

struct KernelCase {
  Kernel kernel;
  const char* name;
  TestOutputs (*run)(TestInputs&);
  // The first limit is for matrix products with 24 significant bits, and the second for those with 11 or 8.
  double fine_limit;
  double coarse_limit;
};

// In the delta coder, a weight halfway between two levels may get either code.
constexpr std::array<KernelCase, 12> kernel_cases = {
    {{Kernel::matmul, "products", run_matmuls, 1e-5, 1e-2},
     {Kernel::norm, "norms", run_norms, 1e-5, 1e-2},
     {Kernel::rope, "RoPE", run_rope, 1e-5, 1e-2},
     {Kernel::swiglu, "SwiGLU", run_swiglu, 1e-5, 1e-2},
     {Kernel::cross_entropy, "cross-entropy", run_cross_entropy, 1e-5, 1e-2},
     {Kernel::adam, "AdamW", run_adam, 1e-5, 1e-3},
     {Kernel::muon, "Muon", run_muon, 1e-5, 1e-2},
     {Kernel::delta_codec, "delta coder", run_delta_codec, 2e-2, 2e-2},
     {Kernel::nf4, "NF4", run_nf4, 1e-6, 1e-6},
     {Kernel::cached_attention, "attention to a cache", run_cached_attention, 1e-5, 1e-2},
     {Kernel::sampling, "sampling", run_sampling, 1e-5, 1e-5},
     {Kernel::flash_attention, "FlashAttention", run_attention, 0, 2e-2}}};

}  // namespace

std::vector<KernelCheck> check_kernels(Backend& backend, const KernelCheckSettings& settings,
                                       const std::function<void(KernelSet)>& use_kernels) {
  std::vector<KernelCheck> checks;
  for (const KernelCase& kernel_case : kernel_cases) {
    if (kernel_case.kernel == Kernel::flash_attention && !settings.has_flash_attention) continue;
    const auto results = [&](KernelSet kernels) {
      use_kernels(kernels);
      TestInputs inputs(backend, settings.compute_type);
      return kernel_case.run(inputs);
    };
    KernelSet alone;
    alone.add(kernel_case.kernel);
    const double limit = settings.has_reduced_precision ? kernel_case.coarse_limit : kernel_case.fine_limit;
    checks.push_back({kernel_case.kernel, run_check(kernel_case.name, limit, [&] {
                        const TestOutputs found = results(alone);
                        return worst_error(backend, found, results({}));
                      })});
  }
  return checks;
}

KernelSet passed_kernels(const std::vector<KernelCheck>& checks) {
  KernelSet passed_set;
  for (const KernelCheck& result : checks) {
    if (result.check.passed()) passed_set.add(result.kernel);
  }
  return passed_set;
}

SelfTestCheck check_libraries(Backend& backend, ElementType compute_type) {
  return run_check("libraries", 1e-2, [&] {
    constexpr int64_t size = 64;
    TestInputs inputs(backend, compute_type);
    const DeviceTensor ones = inputs.full({size, size}, 1, compute_type);
    const DeviceTensor product = inputs.empty({size, size}, compute_type);
    backend.multiply({.result = product, .left = {ones}, .right = {ones, true}, .scale = 1.0 / size});
    // Attention averages the values, which are all 1. The values' gradients average to the output's gradient.
    const DeviceTensor heads = ones.view({size, 1, size});
    const Attention attention = {heads, heads, heads, inputs.documents({0, 23, size})};
    const AttentionOutput attended = backend.attend(attention);
    const DeviceTensor average = zeros_on(backend, {1});
    backend.add_sum(average, converted(backend, backend.attend_backward(attention, attended, heads).values, f32),
                    1.0 / (size * size), /*squared=*/false);
    return worst_error(backend, {product, attended.output, average}, {ones, ones, inputs.full({1}, 1)});
  });
}

bool is_slower_in_fp16(Backend& backend) {
  const auto best_seconds = [&](ElementType type) {
    const DeviceTensor matrix = zeros_on(backend, {2048, 2048}, type);
    const DeviceTensor product = backend.allocate(matrix.shape(), type);
    double best = HUGE_VAL;
    for (int run = 0; run < 4; ++run) {
      const Stopwatch watch;
      backend.multiply({.result = product, .left = {matrix}, .right = {matrix, true}});
      backend.wait_until_idle();
      best = std::min(best, watch.seconds());
    }
    return best;
  };
  // Short of this, the memory that fp16 saves is worth more.
  return best_seconds(f16) > 1.25 * best_seconds(f32);
}

}  // namespace lullwork
