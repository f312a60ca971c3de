#include "core/engine/self_test/self_test.h"

#include <cmath>

#include "core/architecture/model_weights.h"
#include "core/base/random.h"
#include "core/base/text/text.h"
#include "core/engine/engine.h"
#include "core/engine/model/device_model.h"
#include "core/engine/self_test/operation_checks.h"
#include "core/tensors/codecs/delta_codec.h"
#include "core/tensors/files/safetensors.h"
#include "core/tensors/files/shard.h"

namespace lullwork {
namespace {

constexpr ModelShape small_shape{
    .vocabulary = 256, .context = 64, .layers = 4, .width = 128, .heads = 4, .feed_forward = 384};
constexpr ModelShape large_shape{
    .vocabulary = 256, .context = 1024, .layers = 18, .width = 768, .heads = 12, .feed_forward = 2048};
constexpr ModelShape unit_shape{
    .vocabulary = 256, .context = 64, .layers = 2, .width = 64, .heads = 2, .feed_forward = 192};
// Attention picks other kernels for the long rows and wide heads of real models.
constexpr int64_t long_context = 512;
constexpr int64_t steps = 10;
constexpr int64_t rows_per_step = 8;
// transformers computes this loss and gradient norm in fp64 for the small model's first batch.
constexpr double known_loss = 5.617841;
constexpr double known_gradient_norm = 2.847254;

// Each id has few likely successors, so there is something to learn, as in real text.
Shard made_up_rows(int64_t context, int64_t rows) {
  Shard shard{.row_length = context + 1};
  Random random(1);
  uint64_t id = 0;
  for (int64_t left = rows * shard.row_length; left > 0; --left) {
    id = ((id * 7) + 1 + random.below(3)) % 61;
    shard.tokens.push_back(
        {.id = static_cast<uint32_t>(id), .starts_document = id == 0, .scored = random.below(8) != 0});
  }
  return shard;
}

// Returns one narrow layer of each family. Between them they have heads of 64 and of 128 channels, grouped and
// ungrouped heads, whole rows and packed documents, 4-bit matrices and an adapter.
std::vector<ModelShape> family_shapes() {
  const ModelShape llama{.vocabulary = 256,
                         .context = long_context,
                         .layers = 1,
                         .width = 64,
                         .heads = 2,
                         .feed_forward = 128,
                         .stated_key_value_heads = 1,
                         .stated_head_width = 64};
  const auto packed = [&](FamilyRef family) {
    ModelShape shape = llama;
    shape.family = family;
    shape.separate_documents = true;
    return shape;
  };
  ModelShape qwen2 = packed(qwen2_family);
  qwen2.stated_head_width = 128;
  ModelShape qwen3 = packed(qwen3_family);
  qwen3.tied_head = true;
  qwen3.adapter = {.rank = 8, .alpha = 16, .quantised_base = true};
  ModelShape gpt2 = packed(gpt2_family);
  gpt2.heads = 1;
  gpt2.tied_head = true;
  ModelShape mixtral = llama;
  mixtral.family = mixtral_family;
  mixtral.heads = 1;
  mixtral.stated_head_width = 128;
  // Each token takes every expert, since two precisions would break a near tie differently.
  mixtral.mixture = {.experts = 2, .chosen = 2};
  return {llama, qwen2, qwen3, gpt2, mixtral};
}

std::string quantised_base(const TensorSet& weights) {
  std::map<std::string, std::string> bytes;
  StoredTensors stored;
  for (const auto& [name, tensor] : weights) {
    const NumberType type = is_hidden_matrix(name, tensor.shape.size()) ? NumberType::nf4 : NumberType::f32;
    stored[name] = {type, tensor.shape, bytes[name] = encode_values(tensor.values, type)};
  }
  return encode_stored_tensors(stored);
}

// Returns a random adapter. A fresh one would not do, since the gradient of A is zero while B is.
std::string trained_looking_adapter(const ModelShape& shape) {
  TensorSet adapter = zeros(trained_layout(shape));
  Random random(3);
  for (auto& [name, tensor] : adapter) {
    for (float& value : tensor.values) value = static_cast<float>(0.03 * random.normal());
  }
  return encode_safetensors(adapter);
}

double difference_in(const char* blob, const JobOutput& found, const JobOutput& expected) {
  const auto tensors_of = [&](const JobOutput& output) {
    std::vector<Tensor> tensors;
    for (auto& [name, tensor] : decode_safetensors(output.blobs.at(blob))) tensors.push_back(std::move(tensor));
    return tensors;
  };
  return worst_relative_error(tensors_of(found), tensors_of(expected));
}

// Holds a model with seeded weights, and rows for it. Its blobs have plain names in place of real hashes.
class Sample {
 public:
  Sample(const ModelShape& shape, int64_t row_count)
      : model_(whole_model(shape, Hash("weights"))), rows_({{Hash("rows"), 0, row_count}}) {
    const TensorSet weights = random_weights(shape, 0.04, 1);
    blobs_["rows"] = encode_shard(made_up_rows(shape.context, row_count));
    blobs_["weights"] = shape.has_adapter() ? trained_looking_adapter(shape) : encode_safetensors(weights);
    if (!shape.has_adapter()) return;
    blobs_["base"] = quantised_base(weights);
    model_.base = {Hash("base")};
  }

  JobOutput inspect(const Device& device) const { return run_on(device, InspectJob{model_, rows_}); }

  TensorSet train(const Device& device) const {
    const TrainJob unit{.model = model_, .rows = rows_, .rate_scales = std::vector<double>(steps, 0.25)};
    const JobOutput output = run_on(device, unit);
    check_output(unit, output);
    return CodedDelta(output.blobs.at("delta")).decoded();
  }

 private:
  JobOutput run_on(const Device& device, const Job& job) const {
    return run_job(job, {device, [&](const Hash& hash) -> std::string_view { return blobs_.at(hash.hex()); }});
  }

  ModelRef model_;
  Rows rows_;
  std::map<std::string, std::string> blobs_;
};

SelfTestCheck against_known_answers(const JobOutput& output) {
  double squares = 0;
  for (const auto& [name, tensor] : decode_safetensors(output.blobs.at("gradients"))) {
    for (const float value : tensor.values) squares += double{value} * value;
  }
  const double loss_error = std::abs((output.scores.at("loss") / known_loss) - 1);
  const double gradient_error = std::abs((std::sqrt(squares) / known_gradient_norm) - 1);
  return {"reference", loss_error + gradient_error, 1e-4};
}

double unit_difference(const Device& device, const Device& cpu) {
  const Sample sample(unit_shape, steps * rows_per_step);
  try {
    return 1 - cosine(sample.train(device), sample.train(cpu));
  } catch (const NotFinite&) {
    return HUGE_VAL;
  }
}

std::vector<SelfTestCheck> compare_models(const Device& device, Device cpu) {
  // The CPU takes three rows at a time, so that the batch's last micro-batch is shorter than the others.
  cpu.micro_batch_tokens = 3 * small_shape.context;
  // bf16 keeps 8 bits of a number, fp16 and TF32 11, and fp32 24.
  const bool is_reduced = device.has_reduced_precision();
  const double gradient_limit = is_reduced ? 6e-2 : 1e-4;
  Device checkpointing = device;
  checkpointing.always_recompute = true;

  const Sample small(small_shape, rows_per_step);
  const JobOutput expected = small.inspect(cpu);
  const JobOutput found = small.inspect(device);
  std::vector<SelfTestCheck> checks = {
      against_known_answers(expected),
      {"logits", difference_in("logits", found, expected), is_reduced ? 3e-2 : 1e-4},
      {"gradients", difference_in("gradients", found, expected), gradient_limit},
      {"recomputed", difference_in("gradients", small.inspect(checkpointing), expected), gradient_limit}};
  for (const ModelShape& shape : family_shapes()) {
    const Sample sample(shape, 1);
    checks.push_back({formatted("{}{}", shape.family->name(), shape.has_adapter() ? " with QLoRA" : ""),
                      difference_in("gradients", sample.inspect(device), sample.inspect(cpu)), gradient_limit});
  }
  checks.push_back({"unit", unit_difference(device, cpu), is_reduced ? 0.1 : 0.01});
  return checks;
}

}  // namespace

std::vector<SelfTestCheck> compare_with_cpu(const Device& device, const Device& cpu) {
  // These models fit fp16, so a second try in fp32 would only hide a fault.
  Device strict = device;
  strict.may_fall_back_to_fp32 = false;
  try {
    return compare_models(strict, cpu);
  } catch (const Fp16Overflow&) {
    return {{"fp16's range", HUGE_VAL, 0}};
  }
}

std::string first_self_test_failure(const Device& device, const Device& cpu) {
  if (device.is_gpu || device.precision != Precision::fp32) return first_failure(compare_with_cpu(device, cpu));
  return first_failure({against_known_answers(Sample(small_shape, rows_per_step).inspect(device))});
}

std::vector<SelfTestSpeed> measure_speeds(const Device& device) {
  std::vector<SelfTestSpeed> speeds;
  for (const ModelShape& shape : {small_shape, large_shape}) {
    if (shape == large_shape && (!device.is_gpu || device.is_software)) continue;
    const JobOutput output = run_job(MeasureJob{.shape = shape, .seconds = 1}, {.device = device});
    speeds.push_back({element_count(model_layout(shape)), output.scores.at("tokens_per_second"),
                      output.scores.at("optimiser_seconds")});
  }
  return speeds;
}

}  // namespace lullwork
