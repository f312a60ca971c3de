// Tests the Vulkan back end on a real driver, lavapipe, against libtorch's CPU. ./run test supplies the driver.
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/base/json.h"
#include "core/base/process/environment.h"
#include "core/engine/backend/transfers.h"
#include "core/engine/jobs/job_inputs.h"
#include "core/engine/reference/reference_device.h"
#include "core/engine/self_test/operation_checks.h"
#include "core/engine/torch/torch_device.h"
#include "core/engine/vulkan/vulkan_backend.h"
#include "core/engine/vulkan/vulkan_device.h"
#include "core/tensors/files/token_counts.h"
#include "tests/core/engine/sample_models.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

constexpr double fp32_limit = 1e-4;
// Each product rounds its factors to 11 bits, or by 5e-4 at most. docs/trainer.md states this limit.
constexpr double fp16_limit = 5e-3;

// This is the SPIR-V of a compute shader of 64 threads that does nothing.
constexpr std::array<uint32_t, 35> idle_shader = {
    0x07230203, 0x00010000, 0,          5,          0,     // the header
    0x00020011, 1,          0x0003000E, 0,          1,     // the capability and the memory model
    0x0005000F, 5,          1,          0x6E69616D, 0,     // the entry point "main"
    0x00060010, 1,          17,         64,         1, 1,  // its workgroup's size
    0x00020013, 2,          0x00030021, 3,          2,     // the types void and void()
    0x00050036, 2,          1,          0,          3,     // the function
    0x000200F8, 4,          0x000100FD, 0x00010038};       // its one block, which returns

const vulkan::QueueStatistics& statistics_of(const Device& device) {
  return dynamic_cast<vulkan::VulkanBackend&>(*device.backend).statistics();
}

Device with_idle_shader(std::string_view name, const DeviceOptions& options, std::vector<vulkan::Shader>& shaders) {
  shaders.assign(vulkan::built_in_shaders().begin(), vulkan::built_in_shaders().end());
  std::ranges::find(shaders, name, &vulkan::Shader::name)->code = idle_shader;
  return open_vulkan("0", options, shaders);
}

// Returns the largest difference in the logits or in any gradient, and prints each model's.
double worst_of_all_families(const Device& device, const Device& cpu) {
  double worst = 0;
  for (const auto& [name, shape] : awkward_shapes()) {
    const SampleModel sample(shape);
    const JobOutput expected = sample.inspect(cpu);
    const JobOutput found = sample.inspect(device);
    const double logits = difference_in("logits", found, expected);
    const double gradients = difference_in("gradients", found, expected);
    qInfo("%s: logits off by %.1e, gradients by %.1e", name.c_str(), logits, gradients);
    worst = std::max({worst, logits, gradients});
  }
  return worst;
}

}  // namespace

class TestVulkan : public QObject {
  Q_OBJECT

 private slots:
  void initTestCase() {
    cpu_ = open_torch_cpu({});
    vulkan_ = open_vulkan("0", {.precision = Precision::fp32});
    qInfo("%s", vulkan_.details.c_str());
    // CTest runs the next test again with other vectors, which give lavapipe other subgroups.
    if (const std::string bits = environment_variable("LP_NATIVE_VECTOR_WIDTH"); !bits.empty())
      VERIFY_CONTAINS(vulkan_.details, formatted("subgroups of {},", std::stoi(bits) / 32));
  }

  void every_family_agrees_with_libtorch_in_fp32() { QCOMPARE_LT(worst_of_all_families(vulkan_, cpu_), fp32_limit); }

  void every_family_agrees_with_libtorch_on_cooperative_matrices() {
    Device device = open_vulkan("0", {.cooperative = true});
    device.may_fall_back_to_fp32 = false;
    QCOMPARE_LT(worst_of_all_families(device, cpu_), fp16_limit);
    const Readiness& readiness = device.backend->prepare(ElementType::f16);
    QCOMPARE(readiness.fallback, "");
    QVERIFY2(readiness.choice.find("plain") == std::string::npos, readiness.choice.c_str());
  }

  void every_family_agrees_with_libtorch_on_the_reference_back_end() {
    QCOMPARE_LT(worst_of_all_families(open_reference_cpu({}, 2), cpu_), fp32_limit);
  }

  void a_window_holds_across_the_blocks_of_a_long_row() {
    ModelShape shape = awkward_shapes().at("gemma3_text");
    shape.context = shape.stated_positions = 1100;
    for (const int64_t window : {40, 600}) {
      shape.window.tokens = window;
      shape.separate_documents = false;
      const SampleModel sample(shape, 1);
      const JobOutput expected = sample.inspect(open_reference_cpu({}, 2));
      for (const Device* const device : {&cpu_, &vulkan_})
        QCOMPARE_LT(difference_in("gradients", sample.inspect(*device), expected), fp32_limit);
    }
  }

  void every_shader_is_tried_before_it_is_used() {
    std::vector<vulkan::Shader> shaders;
    for (const vulkan::Shader& shader : vulkan::built_in_shaders()) {
      if (shader.name.ends_with("_cooperative")) continue;
      const Device device = with_idle_shader(shader.name, {.precision = Precision::fp32}, shaders);
      QVERIFY2(!device.backend->prepare(ElementType::f32).fault.empty(), std::string(shader.name).c_str());
      VERIFY_FAILS(SampleModel(awkward_llama).inspect(device), "computes wrongly in fp32");
    }
  }

  void wrong_cooperative_shaders_give_way_to_plain_ones() {
    std::vector<vulkan::Shader> shaders;
    for (const char* const name : {"product_cooperative", "attention_cooperative"}) {
      const Device device = with_idle_shader(name, {.cooperative = true}, shaders);
      const Readiness& readiness = device.backend->prepare(ElementType::f16);
      QCOMPARE(readiness.fault, "");
      VERIFY_CONTAINS(readiness.fallback, "so it uses plain shaders");
      QVERIFY2(readiness.choice.find("cooperative") == std::string::npos, readiness.choice.c_str());
    }
  }

  void units_agree_with_libtorch_and_repeat_to_the_bit() {
    for (const char* const name : {"mixtral", "gpt2", "qwen2 with QLoRA"}) {
      const SampleModel sample(awkward_shapes().at(name), 6);
      const TrainJob unit{.model = sample.model, .rows = sample.rows, .rate_scales = {0.1, 0.1, 0.1}};
      const JobOutput found = sample.run(vulkan_, unit);
      const JobOutput expected = sample.run(cpu_, unit);
      QVERIFY(sample.run(vulkan_, unit).blobs == found.blobs);
      QCOMPARE_LT(std::abs(found.scores.at("loss") - expected.scores.at("loss")), fp32_limit);
      QCOMPARE_GT(
          cosine(CodedDelta(found.blobs.at("delta")).decoded(), CodedDelta(expected.blobs.at("delta")).decoded()),
          0.99);
    }
  }

  void linear_steps_and_signs_agree_with_libtorch() {
    // GPT-2's head is tied to its embedding.
    for (const char* const name : {"mixtral", "gpt2"}) {
      SampleModel sample(awkward_shapes().at(name), 6);
      std::vector<int64_t> counts(sample.model.shape.vocabulary);
      for (size_t i = 0; i < counts.size(); ++i) counts[i] = static_cast<int64_t>(i * i % 37);
      sample.blobs["counts"] = encode_token_counts(counts);
      const TrainJob unit{.model = sample.model,
                          .rows = sample.rows,
                          .rate_scales = {0.1, 0.1, 0.1},
                          .optimiser = {.table_rate = 0.01},
                          .delta_bits = 1,
                          .token_counts = Hash("counts")};
      const auto tables_on = [&](const Device& device) {
        const JobOutput output = sample.run(device, unit);
        TensorSet delta = CodedDelta(output.blobs.at("delta")).decoded();
        std::erase_if(delta, [&](const auto& entry) { return entry.second.shape.front() != std::ssize(counts); });
        return delta;
      };
      const TensorSet expected = tables_on(cpu_);
      QCOMPARE_GT(cosine(tables_on(vulkan_), expected), 0.99);
      QCOMPARE_GT(cosine(tables_on(open_vulkan("0", {.cooperative = true})), expected), 0.98);
    }
  }

  void scoring_and_writing_agree_with_libtorch() {
    for (const char* const name : {"mixtral", "gpt2 with LoRA"}) {
      const SampleModel sample(awkward_shapes().at(name));
      for (const Job& job :
           {Job(EvaluateJob{.model = sample.model, .rows = sample.rows, .counts_matches = true}),
            Job(EsEvaluateJob{sample.model, sample.rows, 1, {0, 1}, 0.01}),
            Job(BaselineJob{sample.model, sample.rows, sample.rows, {0.1}}),
            Job(GenerateJob{.model = sample.model, .prompt = {1, 2, 3}, .max_tokens = 45, .temperature = 1})}) {
        const JobOutput found = sample.run(vulkan_, job);
        const JobOutput expected = sample.run(cpu_, job);
        QVERIFY(!expected.scores.empty() || expected.ids.size() == 45);
        QCOMPARE(found.ids, expected.ids);
        for (const auto& [score, value] : expected.scores) QCOMPARE_LT(std::abs(found.scores.at(score) - value), 1e-3);
      }
    }
  }

  void rollouts_and_their_verification_and_training_agree_with_libtorch() {
    for (const char* const name : {"mixtral", "gpt2", "qwen2 with QLoRA"}) {
      SampleModel sample(awkward_shapes().at(name));
      const RolloutJob job = sample.rollout_job(5, 3);
      std::vector<RolloutGroup> groups = sample.generate(vulkan_, job);
      QVERIFY(ids_in(groups) == ids_in(sample.generate(cpu_, job)));
      QCOMPARE_LT(sample.deviation(cpu_, job, groups).log_prob_error, 1e-3);
      QCOMPARE_LT(sample.deviation(vulkan_, job, groups).worst_gap, 1e-3);
      for (RolloutGroup& group : groups) group.rollouts[0].reward = 1;
      const PolicyGradientJob step{.model = sample.model, .rollouts = sample.store(groups), .rate_scales = {0.1, 0.1}};
      const auto delta_on = [&](const Device& device) {
        const JobOutput output = sample.run(device, step);
        return CodedDelta(output.blobs.at("delta")).decoded();
      };
      QCOMPARE_GT(cosine(delta_on(vulkan_), delta_on(cpu_)), 0.99);
    }
  }

  void a_pass_and_the_owners_step_agree_with_libtorch() {
    SampleModel sample(awkward_llama);
    const PassJob pass{.model = sample.model, .rows = sample.rows};
    const auto stepped_on = [&](const Device& device) {
      sample.blobs["gradient"] = sample.run(device, pass).blobs.at("gradient");
      return sample.run(device, StepJob{.shape = awkward_llama,
                                        .parts = {Hash("weights")},
                                        .gradients = {{Hash("gradient")}},
                                        .rows = sample.rows});
    };
    const JobOutput found = stepped_on(vulkan_);
    const JobOutput expected = stepped_on(cpu_);
    for (const char* const blob : {"weights", "momentum"})
      QCOMPARE_LT(difference_in(blob, found, expected), fp32_limit);
  }

  void a_step_neither_waits_for_the_device_nor_asks_it_for_memory() {
    for (const char* const name : {"mixtral", "qwen2 with QLoRA"}) {
      const SampleModel sample(awkward_shapes().at(name));
      Device device = vulkan_;
      device.micro_batch_tokens = 2 * awkward_llama.context;
      const JobContext context{device,
                               [&](const Hash& hash) -> std::string_view { return sample.blobs.at(hash.hex()); }};
      const Shard rows = load_rows(sample.rows, sample.model.shape, context);
      DeviceModel model(device, sample.model, load_weights(sample.model, context),
                        {trained_layout(sample.model.shape)});
      model.take_step(rows.tokens, 1);
      const int64_t waits = statistics_of(device).waits;
      const int64_t peak = device.backend->peak_bytes();
      for (int step = 0; step < 3; ++step) model.take_step(rows.tokens, 1);
      QCOMPARE(statistics_of(device).waits, waits);
      QCOMPARE(device.backend->peak_bytes(), peak);
      QVERIFY(std::isfinite(model.summed_training_loss()));
      QCOMPARE(statistics_of(device).waits, waits + 1);
    }
  }

  void a_long_product_is_cut_into_several_submissions() {
    Backend& backend = *vulkan_.backend;
    constexpr int64_t side = 1280;
    const DeviceTensor ones = upload_values(backend, {side, side}, std::vector<float>(side * side, 1));
    const DeviceTensor result = zeros_on(backend, ones.shape());
    backend.wait_until_idle();
    const int64_t before = statistics_of(vulkan_).submissions;
    backend.multiply({.result = result, .left = {ones}, .right = {ones, true}, .addend = result});
    backend.wait_until_idle();
    QCOMPARE_GT(statistics_of(vulkan_).submissions, before + 2);
    QCOMPARE(std::ranges::count(copy_to_host(backend, result).values, float{side}), side * side);
  }

  void submissions_shrink_at_once_and_grow_by_degrees() {
    vulkan::SubmissionBudget budget;
    const auto seconds_at = [&](double speed) { return budget.cost() / speed; };
    for (int i = 0; i < 60; ++i) {
      budget.record(budget.cost(), seconds_at(5e13));
      QCOMPARE_LE(seconds_at(5e13), 1.001 * budget.target_seconds);
    }
    QCOMPARE_GT(seconds_at(5e13), 0.99 * budget.target_seconds);
    budget.record(budget.cost(), seconds_at(1e12));
    QCOMPARE_LE(seconds_at(1e12), 1.001 * budget.target_seconds);
  }

  void a_small_budget_gives_the_same_gradient_or_says_that_memory_is_short() {
    ModelShape shape = awkward_llama;
    shape.context = 1500;
    const SampleModel sample(shape, 2);
    // The scores of one row's six heads would take 54 MB in one layer.
    constexpr int64_t budget = 16 << 20;
    const int64_t overhead = 256 << 20;
    const Device small = open_vulkan("0", {.precision = Precision::fp32, .memory = {.bytes = overhead + budget}});
    QCOMPARE_LE(small.backend->free_bytes().value_or(INT64_MAX), budget);
    QCOMPARE_LT(difference_in("gradients", sample.inspect(small), sample.inspect(cpu_)), fp32_limit);
    QCOMPARE_LE(small.backend->peak_bytes(), budget);
    shape.context = 12'000;
    QVERIFY_THROWS_EXCEPTION(ShortOfMemory, SampleModel(shape, 1).inspect(small));
    QCOMPARE_GE(small.backend->free_bytes().value_or(0), budget - 4096);
  }

  void tuning_is_remembered_and_a_damaged_file_is_made_anew() {
    const ScratchFolder cache;
    const QByteArray usual = qgetenv("XDG_CACHE_HOME");
    const auto choice = [&] {
      qputenv("XDG_CACHE_HOME", cache.path().c_str());
      const Device device = open_vulkan("0", {.precision = Precision::fp32});
      qputenv("XDG_CACHE_HOME", usual);
      return device.backend->prepare(ElementType::f32).choice;
    };
    const std::string first = choice();
    const Path file = std::filesystem::directory_iterator(cache.path() / "lullwork/vulkan")->path();
    VERIFY_CONTAINS(file.filename().string(), find_vulkan_cards().at(0).uuid);
    // If the times are read and not measured again, then swapping them changes the choice.
    Json tuning = Json::parse(read_file(file));
    for (Json& seconds : tuning.at("seconds")) seconds = 1e-20 / seconds.get<double>();
    write_file(file, tuning.dump());
    QCOMPARE_NE(choice(), first);
    write_file(file, "{\"version\": 1, \"seco");
    VERIFY_CONTAINS(choice(), "Tuning chose");
    QCOMPARE(Json::parse(read_file(file)).at("seconds").size(), tuning.at("seconds").size());
  }

  void what_cannot_be_done_is_explained() {
    VERIFY_FAILS(open_vulkan("7", {}), "vulkan:7 is none of them");
    ModelShape shape = awkward_llama;
    shape.stated_head_width = 1024;
    VERIFY_FAILS(SampleModel(shape, 1).inspect(vulkan_), "too wide");
    VERIFY_FAILS(vulkan_.backend->allocate({1 << 16, 1 << 16}, ElementType::f32), "allows at most");
  }

 private:
  Device cpu_;
  Device vulkan_;
};

QTEST_GUILESS_MAIN(TestVulkan)
#include "test_vulkan.moc"
