// Tests how the model suits a real card on every back end: its memory, its precision and its speed.
#include "core/architecture/model_weights.h"
#include "core/engine/jobs/job_inputs.h"
#include "core/engine/reference/reference_device.h"
#include "core/engine/vulkan/vulkan_backend.h"
#include "core/tensors/files/safetensors.h"
#include "tests/core/engine/sample_models.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

class FixedTimer : public DeviceTimer {
 public:
  explicit FixedTimer(std::optional<double> seconds) : seconds_(seconds) {}
  void stop() override {}
  std::optional<double> seconds() override { return seconds_; }

 private:
  std::optional<double> seconds_;
};

// Lavapipe cannot spill, so its passes are made to seem as slow as the test likes.
class SpillingCard : public vulkan::VulkanBackend {
 public:
  SpillingCard() : VulkanBackend(first_device(), {}, vulkan::built_in_shaders(), {}) {}
  std::unique_ptr<DeviceTimer> start_timer() override { return std::make_unique<FixedTimer>(pass_seconds); }

  double pass_seconds = 1;

 private:
  static std::shared_ptr<const vulkan::Context> first_device() {
    const auto instance = vulkan::open_instance();
    if (!instance) fail("There is no Vulkan driver. Run this test through ./run test.");
    return std::make_shared<const vulkan::Context>(instance, find_physical_devices(*instance).at(0), false);
  }
};

JobContext context_for(const Device& device, const SampleModel& sample) {
  return {device, [&sample](const Hash& hash) -> std::string_view { return sample.blobs.at(hash.hex()); }};
}

}  // namespace

class TestDeviceModel : public QObject {
  Q_OBJECT

 private slots:
  void a_gpu_in_fp32_holds_a_frozen_base_in_16_bits() {
    const ModelShape shape{.vocabulary = 140'000,
                           .context = 8,
                           .layers = 1,
                           .width = 64,
                           .heads = 1,
                           .feed_forward = 64,
                           .adapter = {1, 1}};
    const TensorSet base = zeros(model_layout(shape));
    const TensorSet adapter = fresh_adapter(shape, 0);
    const auto bytes_a_weight = [&](bool is_gpu) {
      Device device = open_reference_cpu({}, 1);
      device.is_gpu = is_gpu;
      const DeviceModel model(device, whole_model(shape, Hash()), {view_of(adapter), view_of(base)});
      return static_cast<double>(model.held_bytes()) / static_cast<double>(element_count(layout_of(base)));
    };
    QCOMPARE_LT(bytes_a_weight(true), 2.01);
    QCOMPARE_GT(bytes_a_weight(false), 4);
  }

  void logits_that_need_no_gradient_are_not_rounded_to_16_bits() {
    // A large common part, as GPT-2's logits have, leaves bf16 no room for their differences.
    SampleModel sample(awkward_shapes().at("gpt2"));
    TensorSet weights = decode_safetensors(sample.blobs.at("weights"));
    weights.at("transformer.ln_f.bias").values[0] = 200;
    std::vector<float>& head = weights.at("transformer.wte.weight").values;
    for (size_t i = 0; i < head.size(); i += sample.model.shape.width) head[i] = 1;
    sample.blobs["weights"] = encode_safetensors(weights);
    const Device exact = open_reference_cpu({}, 1);
    const Device coarse = open_reference_cpu({.precision = Precision::bf16}, 1);
    const auto losses_on = [&](const Device& device) {
      const JobContext context = context_for(device, sample);
      return DeviceModel(device, sample.model, load_weights(sample.model, context))
          .token_losses(load_rows(sample.rows, sample.model.shape, context).tokens);
    };
    const std::vector<float> expected = losses_on(exact);
    const std::vector<float> found = losses_on(coarse);
    QCOMPARE_GT(expected.size(), 50U);
    // Near 200, neighbouring bf16 numbers lie 1 apart.
    for (size_t i = 0; i < expected.size(); ++i) QCOMPARE_LT(std::abs(found[i] - expected[i]), 0.1);
    const GenerateJob greedy{.model = sample.model, .prompt = {1, 2, 3}, .max_tokens = 1};
    QCOMPARE(sample.run(coarse, greedy).ids, sample.run(exact, greedy).ids);
  }

  void the_speed_probe_times_the_optimisers_apart_from_the_passes() {
    Device device = open_reference_cpu({}, 1);
    device.micro_batch_tokens = awkward_llama.context;
    int64_t runs = 0;
    const auto scores_of = [&](const ModelPartition& share) {
      return run_job(MeasureJob{awkward_llama, 0, share}, {device, {}, [&](int64_t done, int64_t) { runs = done; }})
          .scores;
    };
    QCOMPARE_GT(scores_of({}).at("optimiser_seconds"), 0);
    QCOMPARE(runs, 4);
    QCOMPARE(scores_of({.trainable = {}}).at("optimiser_seconds"), 0);
    QCOMPARE(runs, 2);
  }

  void only_lasting_slowness_of_whole_micro_batches_counts() {
    SlowdownDetector detector;
    const auto after = [&](std::optional<double> seconds, int64_t rows) {
      detector.record(std::make_unique<FixedTimer>(seconds), rows);
      return detector.slowed_rows().value_or(0);
    };
    for (const double seconds : {1.0, 5.0, 5.0, 1.9, 1.9, 1.9, 2.0, 2.0}) QCOMPARE(after(seconds, 8), 0);
    QCOMPARE(after(9, 3), 0);
    QCOMPARE(after(2, 8), 8);
    for (int i = 0; i < 5; ++i) QCOMPARE(after(2, 4), 0);
    // The device has not finished this pass, and the detector does not wait for it.
    QCOMPARE(after(std::nullopt, 4), 0);
  }

  void micro_batches_are_halved_when_passes_slow_to_half() {
    const auto card = std::make_shared<SpillingCard>();
    const Device device{.backend = card, .is_gpu = true, .micro_batch_tokens = 4 * awkward_llama.context};
    const SampleModel sample(awkward_llama, 8);
    const JobContext context = context_for(device, sample);
    const Shard rows = load_rows(sample.rows, awkward_llama, context);
    DeviceModel model(device, sample.model, load_weights(sample.model, context), {trained_layout(awkward_llama)});
    const TensorSet expected = model.gradients(rows.tokens);
    model.gradients(rows.tokens);
    QCOMPARE(model.micro_batch_rows(), 4);
    card->pass_seconds = 2;
    model.gradients(rows.tokens);
    const TensorSet found = model.gradients(rows.tokens);
    QCOMPARE(model.micro_batch_rows(), 2);
    QCOMPARE_GT(cosine(found, expected), 1 - 1e-6);
  }
};

QTEST_GUILESS_MAIN(TestDeviceModel)
#include "test_device_model.moc"
