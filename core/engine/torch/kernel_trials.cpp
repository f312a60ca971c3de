#include "core/engine/torch/kernel_trials.h"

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
using Results = std::vector<DeviceTensor>;

// Neither size is a multiple of a vector's length, and a row is wider than one warp of a GPU covers.
constexpr int64_t tokens = 21;
constexpr int64_t width = 778;

// TestInputs generates the same random tensors each time.
class Samples {
 public:
  Samples(Backend& on, ElementType compute_type) : backend(on), type(compute_type) {}

  std::vector<float> values(int64_t count, double least = -2, double most = 2) {
    std::vector<float> drawn(count);
    for (float& value : drawn) value = static_cast<float>(least + ((most - least) * random_.uniform()));
    return drawn;
  }
  DeviceTensor numbers(const Shape& shape, ElementType of_type = f32, double least = -2, double most = 2) {
    return converted(backend, upload_values(backend, shape, values(element_count(shape), least, most)), of_type);
  }
  DeviceTensor all(const Shape& shape, double value, ElementType of_type = f32) {
    return numbers(shape, of_type, value, value);
  }
  DeviceTensor room(const Shape& shape, ElementType of_type = f32) const { return backend.allocate(shape, of_type); }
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

Results try_products(Samples& samples) {
  const DeviceTensor left = samples.numbers({200, 136}, samples.type);
  const DeviceTensor right = samples.numbers({200, 168}, samples.type);
  const DeviceTensor sum = samples.numbers({168, 136}, f32, -20, 20);
  samples.backend.multiply({.result = sum, .left = {right, true}, .right = {left}, .addend = sum});
  const DeviceTensor logits = samples.room({200, 168});
  samples.backend.multiply(
      {.result = logits, .left = {left}, .right = {converted(samples.backend, sum, samples.type), true}});
  const DeviceTensor mixed = samples.room({2, 100, 168}, samples.type);
  samples.backend.multiply({.result = mixed,
                            .left = {left.view({2, 100, 136})},
                            .right = {samples.numbers({2, 136, 168}, samples.type)},
                            .scale = 0.5,
                            .addend = right.view({2, 100, 168}),
                            .addend_scale = -3});
  return {sum, logits, mixed};
}

// Runs RMSNorm with a residual branch, and LayerNorm without one.
Results try_norms(Samples& samples) {
  const Shape shape = {tokens, width};
  Results results;
  for (const bool is_layer_norm : {false, true}) {
    const DeviceTensor stream = samples.numbers(shape, f32, -1, 2);
    const Norm norm{.stream = stream,
                    .branch = is_layer_norm ? DeviceTensor() : samples.numbers(shape, samples.type),
                    .weight = samples.numbers({width}, f32, 0, 2),
                    .bias = is_layer_norm ? samples.numbers({width}) : DeviceTensor(),
                    .epsilon = 0.1,
                    .sum = is_layer_norm ? stream : samples.room(shape),
                    .normed = samples.room(shape, samples.type),
                    .inverse_deviations = samples.room({tokens})};
    samples.backend.normalise(norm);
    const NormGradients gradients{.sum = norm.sum,
                                  .weight = norm.weight,
                                  .inverse_deviations = norm.inverse_deviations,
                                  .is_layer_norm = is_layer_norm,
                                  .normed_gradient = samples.numbers(shape, samples.type, -1, 2),
                                  .sum_gradient = is_layer_norm ? DeviceTensor() : samples.numbers(shape),
                                  .stream_gradient = samples.room(shape),
                                  .branch_gradient = samples.room(shape, samples.type),
                                  .weight_gradient = samples.numbers({width})};
    samples.backend.normalise_backward(gradients);
    results.insert(results.end(), {norm.sum, norm.normed, gradients.stream_gradient, gradients.branch_gradient,
                                   gradients.weight_gradient});
  }
  return results;
}

Results try_rotation(Samples& samples) {
  const RotationTable table = {samples.numbers({16, 35}), samples.numbers({16, 35})};
  Results results;
  for (const bool backward : {false, true}) {
    results.push_back(samples.numbers({tokens, 350}, samples.type));
    samples.backend.rotate(results.back(), table, samples.ids(tokens, 16), backward);
  }
  return results;
}

Results try_swiglu(Samples& samples) {
  const DeviceTensor gate = samples.numbers({tokens, width}, samples.type, -8, 8);
  const DeviceTensor up = samples.numbers(gate.shape(), samples.type);
  const DeviceTensor output = samples.room(gate.shape(), samples.type);
  samples.backend.activate(output, Activation::swiglu, gate, up);
  samples.backend.activate_backward(Activation::swiglu, gate, up, samples.numbers(gate.shape(), samples.type));
  return {output, gate, up};
}

// The loss of a job without gradients is taken from fp32 logits in every precision.
Results try_cross_entropy(Samples& samples) {
  constexpr int32_t vocabulary = 4099;
  Results results;
  for (const ElementType type : {samples.type, f32}) {
    // The logits lie around 100, where e^x would overflow unless the maximum is subtracted.
    const DeviceTensor logits = samples.numbers({5, vocabulary}, type, 92, 108);
    const DeviceTensor losses = samples.room({5});
    samples.backend.cross_entropy(losses, logits, samples.ids(5, vocabulary), 3);
    results.insert(results.end(), {losses, logits});
  }
  return results;
}

// Runs one optimiser step that counts, and one that is skipped because its gradients have overflowed.
Results try_steps(Samples& samples, const Shape& shape,
                  const std::function<void(const Pack& pack, const DeviceTensor& factor)>& step) {
  Pack pack{.weights = samples.numbers(shape, f32, -0.2, 0.2),
            .gradients = samples.numbers(shape),
            .exp_avg = samples.numbers(shape),
            .exp_avg_sq = samples.numbers(shape, f32, 0, 2)};
  if (samples.type != f32) pack.cast = converted(samples.backend, pack.weights, samples.type);
  step(pack, samples.all({1}, 0.7));
  pack.gradients = upload_values(samples.backend, shape, std::vector<float>(element_count(shape), INFINITY));
  step(pack, samples.all({1}, -1));
  return {pack.weights, pack.cast.defined() ? pack.cast : pack.weights, pack.exp_avg, pack.exp_avg_sq};
}

Results try_adam(Samples& samples) {
  return try_steps(samples, {2, 3, width}, [&](const Pack& pack, const DeviceTensor& factor) {
    samples.backend.adam_step(pack, factor, {0.8F, 0.6F, 0.9F, 0.2F, 1.5F});
  });
}

Results try_muon(Samples& samples) {
  return try_steps(samples, {2, 8, width}, [&](const Pack& pack, const DeviceTensor& factor) {
    const DeviceTensor direction = samples.room(pack.weights.shape(), samples.type);
    samples.backend.muon_direction(direction, pack, factor, 0.8F);
    samples.backend.muon_step(pack, direction, factor, 0.9F, 8);
  });
}

Results try_coder(Samples& samples) {
  const Shape shape = {7, 587};
  std::vector<float> values = samples.values(element_count(shape));
  for (float& value : values) value = ((value * value * value) + 0.5F) * 1e-3F;
  const DeviceTensor change = upload_values(samples.backend, shape, values);
  const std::string delta =
      write_delta({{"change", shape}}, [&](const std::string&) { return samples.backend.code_delta(change); });
  return {upload_values(samples.backend, shape, CodedDelta(delta).values_of("change"))};
}

Results try_nf4(Samples& samples) {
  const DeviceTensor matrix = samples.room({7, 587}, samples.type);
  const std::string bytes = encode_nf4(samples.values(matrix.count()));
  const DeviceTensor scales = samples.room({nf4_blocks(matrix.count())}, bf16);
  const DeviceTensor codes = samples.room({scales.count() * nf4_block / 2}, u8);
  samples.backend.upload(scales, std::string_view(bytes).substr(0, scales.bytes()));
  samples.backend.upload(codes, std::string_view(bytes).substr(scales.bytes()));
  samples.backend.widen_nf4(matrix, scales, codes);
  return {matrix};
}

// Runs equally long and packed documents, with grouped heads of the two widths that most models have.
Results try_attention(Samples& samples) {
  constexpr int32_t length = 300;
  Results results;
  for (const auto& [head_width, offsets] :
       {std::pair<int64_t, std::vector<int32_t>>{64, {0, length / 2, length}}, {128, {0, 1, 170, 177, length}}}) {
    const Attention attention{.queries = samples.numbers({length, 2, head_width}, samples.type),
                              .keys = samples.numbers({length, 1, head_width}, samples.type),
                              .values = samples.numbers({length, 1, head_width}, samples.type),
                              .documents = samples.documents(offsets)};
    const Attended attended = samples.backend.attend(attention);
    const AttentionGradients gradients =
        samples.backend.attend_backward(attention, attended, samples.numbers(attended.output.shape(), samples.type));
    results.insert(results.end(), {attended.output, gradients.queries, gradients.keys, gradients.values});
  }
  return results;
}

// Returns the largest relative L2 error among the results.
double worst_error(Backend& backend, const Results& found, const Results& expected) {
  double worst = 0;
  for (size_t result = 0; result < expected.size(); ++result) {
    const std::vector<float> values = copy_to_host(backend, found.at(result)).values;
    const std::vector<float> truth = copy_to_host(backend, expected[result]).values;
    double errors = 0;
    double squares = 0;
    for (size_t i = 0; i < truth.size(); ++i) {
      const double right = truth[i];
      errors += (values.at(i) - right) * (values.at(i) - right);
      squares += right * right;
    }
    const double error = std::sqrt(errors / squares);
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

struct Case {
  Kernel kernel;
  const char* name;
  Results (*run)(Samples&);
  // The first limit is for matrix products with 24 significant bits, and the second for those with 11 or 8.
  double fine_limit;
  double coarse_limit;
};

// In the delta coder, a weight halfway between two levels may get either code.
constexpr std::array<Case, 10> cases = {{{Kernel::product, "products", try_products, 1e-5, 1e-2},
                                         {Kernel::norm, "norms", try_norms, 1e-5, 1e-2},
                                         {Kernel::rotation, "RoPE", try_rotation, 1e-5, 1e-2},
                                         {Kernel::swiglu, "SwiGLU", try_swiglu, 1e-5, 1e-2},
                                         {Kernel::cross_entropy, "cross-entropy", try_cross_entropy, 1e-5, 1e-2},
                                         {Kernel::adam, "AdamW", try_adam, 1e-5, 1e-3},
                                         {Kernel::muon, "Muon", try_muon, 1e-5, 1e-2},
                                         {Kernel::coder, "delta coder", try_coder, 2e-2, 2e-2},
                                         {Kernel::nf4, "NF4", try_nf4, 1e-6, 1e-6},
                                         {Kernel::flash_attention, "FlashAttention", try_attention, 0, 2e-2}}};

}  // namespace

std::vector<KernelTrial> try_kernels(Backend& backend, const TrialSettings& settings,
                                     const std::function<void(KernelSet)>& use_kernels) {
  std::vector<KernelTrial> trials;
  for (const Case& one : cases) {
    if (one.kernel == Kernel::flash_attention && !settings.has_flash_attention) continue;
    const auto results = [&](KernelSet kernels) {
      use_kernels(kernels);
      Samples samples(backend, settings.compute_type);
      return one.run(samples);
    };
    KernelSet alone;
    alone.add(one.kernel);
    const double limit = settings.has_coarse_products ? one.coarse_limit : one.fine_limit;
    trials.push_back({one.kernel, run_check(one.name, limit, [&] {
                        const Results found = results(alone);
                        return worst_error(backend, found, results({}));
                      })});
  }
  return trials;
}

KernelSet proven_kernels(const std::vector<KernelTrial>& trials) {
  KernelSet proven;
  for (const KernelTrial& trial : trials) {
    if (trial.check.passed()) proven.add(trial.kernel);
  }
  return proven;
}

SelfTestCheck try_libraries(Backend& backend, ElementType compute_type) {
  return run_check("libraries", 1e-2, [&] {
    constexpr int64_t size = 64;
    Samples samples(backend, compute_type);
    const DeviceTensor ones = samples.all({size, size}, 1, compute_type);
    const DeviceTensor product = samples.room({size, size}, compute_type);
    backend.multiply({.result = product, .left = {ones}, .right = {ones, true}, .scale = 1.0 / size});
    // Attention averages the values, which are all 1. The values' gradients average to the output's gradient.
    const DeviceTensor heads = ones.view({size, 1, size});
    const Attention attention = {heads, heads, heads, samples.documents({0, 23, size})};
    const Attended attended = backend.attend(attention);
    const DeviceTensor average = zeros_on(backend, {1});
    backend.add_sum(average, converted(backend, backend.attend_backward(attention, attended, heads).values, f32),
                    1.0 / (size * size), /*squared=*/false);
    return worst_error(backend, {product, attended.output, average}, {ones, ones, samples.all({1}, 1)});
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
