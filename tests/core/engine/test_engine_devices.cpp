// Tests the libtorch back end on the CPU and on a stand-in for a GPU, which can run out of memory, overflow or be
// reset.
#include <cmath>

#include "core/architecture/model_weights.h"
#include "core/base/random.h"
#include "core/engine/backend/transfers.h"
#include "core/engine/jobs/job_inputs.h"
#include "core/engine/reference/reference_device.h"
#include "core/engine/self_test/operation_checks.h"
#include "core/engine/self_test/self_test.h"
#include "core/engine/torch/kernel_checks.h"
#include "core/engine/torch/torch_device.h"
#include "core/tensors/files/safetensors.h"
#include "tests/core/engine/second_device.h"
#include "tests/support/checks.h"
#include "tests/support/text/made_up_text.h"

using namespace lullwork;

namespace {

constexpr ModelShape llama{.vocabulary = 256, .context = 64, .layers = 4, .width = 32, .heads = 2, .feed_forward = 96};

std::vector<Token> rows_of(const ModelShape& shape, int64_t rows) {
  std::vector<Token> tokens;
  for (const char byte : made_up_text(rows * (shape.context + 1)))
    tokens.push_back({static_cast<uint8_t>(byte), byte == '\n', byte != ' '});
  return tokens;
}

DeviceModel model_on(const Device& device, const ModelShape& shape, const TensorSet& weights) {
  return {device, whole_model(shape, Hash()), {view_of(weights)}, {layout_of(weights)}};
}

double largest_difference(const TensorSet& found, const TensorSet& expected) {
  double largest = 0;
  for (const auto& [name, tensor] : expected) {
    for (size_t i = 0; i < tensor.values.size(); ++i) {
      const double difference = std::abs(found.at(name).values.at(i) - tensor.values[i]);
      largest = std::isnan(difference) ? HUGE_VAL : std::max(largest, difference);
    }
  }
  return largest;
}

Device cpu_in(Precision precision) { return open_torch_cpu({.precision = precision}); }

DeviceTensor numbers_on(Backend& backend, const Shape& shape, ElementType type, uint64_t seed) {
  Random random(seed);
  std::vector<float> values(element_count(shape));
  for (float& value : values) value = static_cast<float>((2 * random.uniform()) - 1);
  return converted(backend, upload_values(backend, shape, values), type);
}

// Returns attention's output and its three gradients, for documents of these lengths in one row.
std::vector<Tensor> attention_on(Backend& backend, const std::vector<int32_t>& lengths, int64_t head_width,
                                 ElementType type) {
  std::vector<int32_t> offsets = {0};
  std::vector<int32_t> positions;
  std::vector<int32_t> ends;
  for (const int32_t length : lengths) {
    offsets.push_back(offsets.back() + length);
    for (int32_t i = 0; i < length; ++i) positions.push_back(i);
    ends.resize(positions.size(), offsets.back());
  }
  const int64_t tokens = offsets.back();
  const Attention attention{
      numbers_on(backend, {tokens, 2, head_width}, type, 1), numbers_on(backend, {tokens, 1, head_width}, type, 2),
      numbers_on(backend, {tokens, 1, head_width}, type, 3),
      std::make_shared<Documents>(Documents{1, upload_indices(backend, positions), upload_indices(backend, ends),
                                            upload_indices(backend, offsets), offsets, std::ranges::max(lengths)})};
  const AttentionOutput attended = backend.attend(attention);
  const auto [queries, keys, values] =
      backend.attend_backward(attention, attended, numbers_on(backend, attended.output.shape(), type, 4));
  return {copy_to_host(backend, attended.output), copy_to_host(backend, queries), copy_to_host(backend, keys),
          copy_to_host(backend, values)};
}

// Computes a product that is added to an fp32 result.
std::vector<Tensor> product_on(Backend& backend, const Factor& left, const Factor& right) {
  const DeviceTensor result = numbers_on(backend, {left.rows(), right.columns()}, ElementType::f32, 3);
  backend.multiply({.result = result, .left = left, .right = right, .addend = result, .addend_scale = 2});
  return {copy_to_host(backend, result)};
}

JobOutput run_with(const Device& device, const TensorSet& weights, const Job& job) {
  const std::map<std::string, std::string> blobs = {{"weights", encode_safetensors(weights)},
                                                    {"rows", encode_shard({llama.context + 1, rows_of(llama, 8)})}};
  return run_job(job, {device, [&](const Hash& hash) -> std::string_view { return blobs.at(hash.hex()); }});
}

}  // namespace

class TestEngineDevices : public QObject {
  Q_OBJECT

 private slots:
  // The second device must exist before the first test, since libtorch counts its devices only once.
  void initTestCase() { open_second_device(); }
  void cleanup() { QCOMPARE(std::exchange(second_device(), {}).in_use, 0); }

  void the_second_device_notices_a_tensor_on_the_wrong_one() {
    QVERIFY_THROWS_EXCEPTION(std::exception, add_a_cpu_tensor_to_one_of_its_own());
  }

  void every_operation_agrees_with_the_reference_with_and_without_kernels() {
    for (const auto open : {open_torch_cpu, open_second_device}) {
      for (const bool plain : {false, true}) {
        const Device device = open({.plain = plain});
        for (const ElementType type : {ElementType::f32, ElementType::bf16, ElementType::f16}) {
          QCOMPARE(first_failure(device.backend->prepare(type).checks), "");
          QCOMPARE(first_failure(check_operations(*device.backend, type)), "");
        }
      }
    }
  }

  void the_whole_self_test_passes_on_it() {
    const Device cpu = open_torch_cpu({.plain = true});
    QCOMPARE(first_self_test_failure(open_second_device(), cpu), "");
    QCOMPARE(first_self_test_failure(open_second_device({.precision = Precision::bf16, .plain = true}), cpu), "");
  }

  void attention_takes_flash_only_where_it_works() {
    const auto takes_flash = [](ElementType type, int64_t head_width) {
      const Device device = open_second_device();
      device.backend->prepare(type);
      second_device().flash_calls = 0;
      attention_on(*device.backend, {5, 9}, head_width, type);
      return second_device().flash_calls > 0;
    };
    QVERIFY(takes_flash(ElementType::bf16, 64) && takes_flash(ElementType::f16, 22));
    QVERIFY(!takes_flash(ElementType::f32, 64) && !takes_flash(ElementType::bf16, 256));
    second_device().flash_gain = 1.1;
    QVERIFY(!takes_flash(ElementType::bf16, 64));
    VERIFY_CONTAINS(open_second_device().backend->prepare(ElementType::bf16).fallback, "FlashAttention: off by");
    second_device().has_flash_attention = false;
    QVERIFY(!takes_flash(ElementType::f16, 64));
    QCOMPARE(open_second_device().backend->prepare(ElementType::f16).fallback, "");
  }

  void many_short_documents_beside_a_long_one_take_little_memory() {
    std::vector<int32_t> lengths = {7, 7, 7, 500};
    for (int32_t i = 0; i < 300; ++i) lengths.push_back(1 + (i % 3));
    constexpr int64_t head_width = 22;
    const int64_t bytes_of_queries = int64_t{1121} * 2 * head_width * 4;
    const Device reference = open_reference_cpu({}, 1);
    for (const auto& [type, limit] : {std::pair(ElementType::f32, 1e-5), {ElementType::f16, 2e-3}}) {
      const std::vector<Tensor> expected = attention_on(*reference.backend, lengths, head_width, type);
      for (const Device& device : {open_torch_cpu({}), open_second_device()}) {
        device.backend->prepare(type);
        second_device().peak = 0;
        QCOMPARE_LT(worst_relative_error(attention_on(*device.backend, lengths, head_width, type), expected), limit);
        // In one call, the scratch memory alone would be 38 times the queries in FlashAttention, and else 148 times.
        QCOMPARE_LT(second_device().peak, 20 * bytes_of_queries);
      }
    }
  }

  void an_fp32_result_of_16_bit_factors_is_not_rounded_on_the_way() {
    const auto product = [](const Device& device, ElementType type) {
      Backend& backend = *device.backend;
      backend.prepare(type);
      return product_on(backend, {numbers_on(backend, {9, 70}, type, 1)},
                        {numbers_on(backend, {50, 70}, type, 2), true});
    };
    for (const ElementType type : {ElementType::bf16, ElementType::f16}) {
      const std::vector<Tensor> expected = product(open_reference_cpu({}, 1), type);
      for (const auto open : {open_torch_cpu, open_second_device}) {
        for (const bool plain : {false, true})
          QCOMPARE_LT(worst_relative_error(product(open({.plain = plain}), type), expected), 1e-6);
      }
    }
  }

  void an_fp32_product_widens_a_16_bit_matrix_a_piece_at_a_time() {
    // The matrix is one and a half pieces. Its rows repeat after an odd number, so that no two pieces are alike.
    constexpr int64_t columns = 2048;
    constexpr int64_t rows = 3 * widened_weights / 2 / columns;
    std::vector<int32_t> ids(rows);
    for (int32_t i = 0; i < rows; ++i) ids[i] = i % 37;
    for (const Device& device : {open_torch_cpu({}), open_second_device()}) {
      Backend& backend = *device.backend;
      const DeviceTensor matrix = backend.allocate({rows, columns}, ElementType::bf16);
      backend.gather_rows(matrix, numbers_on(backend, {37, columns}, matrix.type(), 1), upload_indices(backend, ids));
      for (const bool transposed : {false, true}) {
        const Factor input{numbers_on(backend, {2, transposed ? columns : rows}, ElementType::f32, 2)};
        second_device().peak = 0;
        const std::vector<Tensor> found = product_on(backend, input, {matrix, transposed});
        QCOMPARE_LT(second_device().peak, matrix.bytes() + (4 * widened_weights) + (1 << 20));
        const Factor wide{converted(backend, matrix, ElementType::f32), transposed};
        QCOMPARE_LT(worst_relative_error(found, product_on(backend, input, wide)), 1e-5);
      }
    }
  }

  void nf4_is_widened_without_scratch_memory() {
    const Device device = open_second_device({.precision = Precision::bf16});
    Backend& backend = verified_backend(device);
    const DeviceTensor matrix = backend.allocate({64, 64}, ElementType::bf16);
    const DeviceTensor scales = zeros_on(backend, {128}, ElementType::bf16);
    const DeviceTensor codes = zeros_on(backend, {2048}, ElementType::u8);
    second_device().capacity = second_device().in_use;
    QVERIFY_THROWS_NO_EXCEPTION(backend.dequantise_nf4(matrix, scales, codes));
  }

  void the_libraries_are_started_before_any_model_even_without_kernels() {
    const Readiness started = open_second_device({.plain = true}).backend->prepare(ElementType::f16);
    QCOMPARE(started.fault, "");
    QCOMPARE(second_device().efficient_calls, 2);
    // This is cudaErrorNoKernelImageForDevice.
    second_device().failure = static_cast<CudaStatus>(209);
    VERIFY_FAILS(verified_backend(open_second_device({.plain = true})), "so it is not used");
  }

  void every_job_keeps_to_a_budget_from_the_memory_that_is_free() {
    constexpr int64_t megabyte = 1 << 20;
    SecondDevice& card = second_device();
    card.reading = {.total = 8000 * megabyte, .free = 5000 * megabyte, .overhead = 500 * megabyte};
    QCOMPARE(open_second_device({.memory = {.share = 0.5}}).backend->free_bytes(), 3500 * megabyte);
    QCOMPARE(open_second_device({.memory = {.bytes = 600 * megabyte}}).backend->free_bytes(), 100 * megabyte);

    const Device device = open_second_device();
    QCOMPARE(device.backend->free_bytes(), (5000 - 128) * megabyte);
    const TensorSet weights = random_weights(llama, 0.04, 1);
    const EvaluateJob job{whole_model(llama, Hash("weights")), {{Hash("rows"), 0, 8}}};
    const double loss = run_with(device, weights, job).scores.at("loss");
    // A game has started. The card would still hand out memory, as it does on Windows.
    card.reading.free = (128 * megabyte) + 100'000;
    QVERIFY_THROWS_EXCEPTION(ShortOfMemory, run_with(device, weights, job));
    card.reading.free = 129 * megabyte;
    card.peak = 0;
    QCOMPARE_LT(std::abs(run_with(device, weights, job).scores.at("loss") - loss), 1e-6);
    QCOMPARE_LE(card.peak, megabyte);
  }

  void a_reset_gpu_is_told_from_a_fault_of_the_program() {
    const Device device = open_second_device();
    const TensorSet weights = random_weights(llama, 0.04, 1);
    const auto evaluate = [&] {
      run_with(device, weights, EvaluateJob{whole_model(llama, Hash("weights")), {{Hash("rows"), 0, 1}}});
    };
    evaluate();
    SecondDevice& card = second_device();
    for (const bool in_cublas : {false, true}) {
      card.fails_in_cublas = in_cublas;
      for (const CudaStatus status : {CudaStatus::launch_timeout, CudaStatus::unknown}) {
        card.failure = status;
        QVERIFY_THROWS_EXCEPTION(DeviceReset, evaluate());
      }
      // This is cudaErrorIllegalAddress.
      card.failure = static_cast<CudaStatus>(700);
      VERIFY_FAILS(evaluate(), "libtorch failed on second:0");
    }
    card.fails_in_cublas = false;
    card.failure = CudaStatus::out_of_memory;
    QVERIFY_THROWS_EXCEPTION(ShortOfMemory, evaluate());
  }

  void a_step_never_waits_for_the_device() {
    ModelShape gpt2 = llama;
    gpt2.family = gpt2_family;
    gpt2.separate_documents = gpt2.tied_head = true;
    for (const ModelShape& shape : {llama, gpt2}) {
      for (const bool plain : {false, true}) {
        Device device = open_second_device({.precision = Precision::bf16, .plain = plain});
        device.micro_batch_tokens = 2 * shape.context;
        device.always_recompute = plain;
        DeviceModel model = model_on(device, shape, random_weights(shape, 0.04, 1));
        second_device().waits = 0;
        model.take_step(rows_of(shape, 3), 1);
        QCOMPARE(second_device().waits, 0);
        QCOMPARE_GT(model.summed_training_loss(), 5);
        QCOMPARE(second_device().waits, 1);
      }
    }
  }

  void a_kernel_that_misses_its_limit_is_not_used() {
    const KernelSet proven = passed_kernels({{Kernel::norm, {"", 1e-6, 1e-5}},
                                             {Kernel::swiglu, {"", 1e-4, 1e-5}},
                                             {Kernel::adam, {"", std::nan(""), 1e-5}}});
    QVERIFY(proven.has(Kernel::norm) && !proven.has(Kernel::swiglu) && !proven.has(Kernel::adam));
  }

  void less_memory_gives_the_same_gradient_until_not_even_one_row_fits() {
    const TensorSet weights = random_weights(llama, 0.04, 1);
    const std::vector<Token> batch = rows_of(llama, 8);
    SecondDevice& memory = second_device();
    const Device device = open_second_device();
    const TensorSet expected = model_on(device, llama, weights).gradients(batch);
    const auto needs = [&](int64_t rows, bool recompute) {
      Device told = device;
      told.micro_batch_tokens = rows * llama.context;
      told.always_recompute = recompute;
      memory.peak = 0;
      model_on(told, llama, weights).gradients(batch);
      return memory.peak;
    };
    const std::array capacities = {needs(2, false), needs(1, false), needs(1, true)};
    QVERIFY(capacities[0] > capacities[1] && capacities[1] > capacities[2]);
    for (int64_t i = 0; i < std::ssize(capacities); ++i) {
      memory.capacity = capacities.at(i);
      memory.refusals = 0;
      QCOMPARE_LT(largest_difference(model_on(device, llama, weights).gradients(batch), expected), 1e-6);
      QCOMPARE(memory.refusals, 2 + i);
    }
    memory.capacity = capacities[2] - 1;
    VERIFY_FAILS(model_on(device, llama, weights).gradients(batch), "even one row");
    QCOMPARE(memory.in_use, 0);
  }

  void fp16_takes_a_step_again_until_its_gradients_fit() {
    const std::vector<Token> batch = rows_of(llama, 2);
    // The norms magnify the gradients of so small a residual stream, and the first loss scale overflows.
    TensorSet weights = random_weights(llama, 0.04, 1);
    for (auto& [name, tensor] : weights) {
      const bool feeds_stream = name.ends_with("embed_tokens.weight") || name.ends_with("o_proj.weight") ||
                                name.ends_with("down_proj.weight");
      for (float& value : tensor.values) value /= feeds_stream ? 30 : 1;
    }
    for (float& value : weights.at("lm_head.weight").values) value *= 10;
    const auto step_in = [&](Precision precision) {
      DeviceModel model = model_on(open_second_device({.precision = precision}), llama, weights);
      second_device().waits = 0;
      model.take_step(batch, 1);
      const int64_t waits = second_device().waits;
      return std::tuple(waits, model.summed_training_loss(), model.delta_from(view_of(weights)));
    };
    const auto [waits, loss, delta] = step_in(Precision::fp16);
    const auto [no_waits, true_loss, true_delta] = step_in(Precision::fp32);
    QCOMPARE_GT(waits, 1);
    QCOMPARE_LT(std::abs(loss - true_loss), 0.01);
    QCOMPARE_GT(cosine(CodedDelta(delta).decoded(), CodedDelta(true_delta).decoded()), 0.95);
  }

  void a_model_that_outgrows_fp16_runs_in_fp32() {
    TensorSet weights = random_weights(llama, 0.04, 1);
    for (float& value : weights.at("model.layers.0.mlp.down_proj.weight").values) value *= 1e8F;
    const ModelRef model = whole_model(llama, Hash("weights"));
    const Rows rows = {{Hash("rows"), 0, 8}};
    for (const Job& job :
         {Job(EvaluateJob{model, rows}), Job(TrainJob{.model = model, .rows = rows, .rate_scales = {1}})})
      QCOMPARE(run_with(cpu_in(Precision::fp16), weights, job).scores,
               run_with(cpu_in(Precision::fp32), weights, job).scores);
  }

  void a_device_under_test_does_not_fall_back_to_fp32() {
    TensorSet weights = random_weights(llama, 0.04, 1);
    weights.at("model.norm.weight").values[3] = 1e9F;
    Device strict = cpu_in(Precision::fp16);
    strict.may_fall_back_to_fp32 = false;
    VERIFY_FAILS(run_with(strict, weights, EvaluateJob{whole_model(llama, Hash("weights")), {{Hash("rows"), 0, 1}}}),
                 "for fp16");
  }

  void training_that_diverges_is_named_in_every_precision() {
    TensorSet weights = random_weights(llama, 0.04, 1);
    weights.at("model.norm.weight").values[3] = INFINITY;
    const TrainJob job{
        .model = whole_model(llama, Hash("weights")), .rows = {{Hash("rows"), 0, 2}}, .rate_scales = {1}};
    for (const Precision precision : {Precision::fp32, Precision::bf16, Precision::fp16})
      VERIFY_FAILS(run_with(cpu_in(precision), weights, job), "training has diverged");
  }
};

QTEST_GUILESS_MAIN(TestEngineDevices)
#include "test_engine_devices.moc"
