// Times the passes and the optimisers of a training step, so that a device's first unit is already sized for its speed.
#include "core/architecture/model_weights.h"
#include "core/base/binary.h"
#include "core/base/clock.h"
#include "core/base/random.h"
#include "core/engine/jobs/job_inputs.h"
#include "core/engine/jobs/runners.h"
#include "core/engine/sampling/batch_sampler.h"
#include "core/tensors/codecs/nf4.h"

namespace lullwork {
namespace {

// Returns enough small bf16 numbers for the model's largest tensor. They serve as 4-bit scales and codes too.
std::string made_up_bytes(const Layout& layout) {
  int64_t largest = nf4_block;
  for (const auto& [name, sizes] : layout) largest = std::max(largest, element_count(sizes));
  Random random(0);
  std::string bytes;
  while (std::ssize(bytes) < 2 * largest)
    append_number(bytes, (random.next() & 0x807F807F807F807F) | 0x3C003C003C003C00);
  return bytes;
}

// The made-up model is as large on the device as the real one, but takes almost none of the PC's memory.
DeviceModel made_up_model(const Device& device, const ModelShape& shape, const ModelPartition& partition) {
  const Layout layout = shape.has_adapter() ? model_layout(shape) : held_layout(shape, partition);
  const std::string bytes = made_up_bytes(layout);
  const std::string ones =
      encode_values(std::vector<float>(std::max(shape.width, shape.heads * shape.head_width()), 1), NumberType::bf16);
  StoredTensors tensors;
  for (const auto& [name, sizes] : layout) {
    const bool quantised = shape.adapter.quantised_base && is_hidden_matrix(name, sizes.size());
    const NumberType type = quantised ? NumberType::nf4 : NumberType::bf16;
    const std::string_view source = sizes.size() == 1 && name.ends_with(".weight") ? ones : bytes;
    tensors[name] = {type, sizes, source.substr(0, stored_bytes(type, sizes))};
  }
  ModelRef model = whole_model(shape, Hash());
  if (partition.is_stage)
    std::tie(model.first_layer, model.end_layer) = std::pair(partition.first_layer, partition.end_layer);
  const TrainingOptions training{.tensors = trained_layout(shape, partition), .is_stage = partition.is_stage};
  if (!shape.has_adapter()) return {device, model, {tensors}, training};
  const TensorSet adapter = fresh_adapter(shape, 0);
  return {device, model, {view_of(adapter), tensors}, training};
}

// Times one full batch of short answers, after a shorter run that loads the kernels.
double generated_tokens_per_second(const DeviceModel& model, const ModelShape& shape, const JobContext& context) {
  RolloutJob job{.model = whole_model(shape, Hash()),
                 .prompts = {{.count = 1}},
                 .samples = max_samples,
                 .max_tokens = shape.context - 1,
                 .temperature = 1};
  job.samples = sampling_batch_size(context.device, job, 1);
  double speed = 0;
  for (const int64_t tokens : {1, 4}) {
    job.max_tokens = std::min(tokens, shape.context - 1);
    std::vector<RolloutGroup> groups = {{.prompt = {0}}};
    const Stopwatch timer;
    sample_rollouts(model, job, groups, job.samples, context.report_progress);
    speed = static_cast<double>(job.samples * job.max_tokens) / timer.seconds();
  }
  return speed;
}

}  // namespace

JobOutput run(const MeasureJob& job, const JobContext& context) {
  const ModelShape& shape = job.shape;
  const ModelPartition& partition = job.partition;
  DeviceModel model = made_up_model(context.device, shape, job.generates ? forward_only() : partition);
  if (job.generates) return {.scores = {{"tokens_per_second", generated_tokens_per_second(model, shape, context)}}};
  const int64_t rows = model.micro_batch_rows();
  std::vector<Token> batch(rows * (shape.context + 1));
  Random random(0);
  for (Token& token : batch) token = {.id = static_cast<uint32_t>(random.below(shape.vocabulary)), .scored = true};

  const Tensor stream{.values = std::vector<float>(partition.is_stage ? rows * shape.context * shape.width : 0, 0.01F)};
  const bool takes_steps = !partition.is_stage && !partition.trainable.empty();
  const auto run_passes = [&] {
    if (partition.is_stage) {
      model.run_stage({batch, true, partition.first_layer > 0 ? &stream : nullptr,
                       partition.end_layer < shape.layers ? &stream : nullptr});
    } else if (takes_steps) {
      model.run_forward_and_backward(batch);
    } else {
      model.summed_loss(batch);
    }
  };
  // A batch with nothing to score has no passes, which leaves only the optimisers' work.
  const std::vector<Token> unscored(shape.context + 1);
  int64_t runs = 0;
  const auto seconds_for = [&](const std::function<void()>& action, double min_seconds) {
    const auto run_once = [&] {
      action();
      context.device.backend->wait_until_idle();
      ++runs;
      context.report_progress(runs, runs + 1);
    };
    // The first run loads kernels and fills the allocator, which no unit pays for again.
    run_once();
    const int64_t untimed = runs;
    const Stopwatch timer;
    while (runs == untimed || timer.seconds() < min_seconds) run_once();
    return timer.seconds() / static_cast<double>(runs - untimed);
  };
  const double pass_seconds = seconds_for(run_passes, job.seconds);
  const double optimiser_seconds = takes_steps ? seconds_for([&] { model.take_step(unscored, 0.1); }, 0) : 0;
  const double tokens = static_cast<double>(rows * shape.context) * fraction_of_layers(shape, partition);
  return {.scores = {{"tokens_per_second", tokens / pass_seconds},
                     {"optimiser_seconds", optimiser_seconds},
                     {"held_bytes", static_cast<double>(model.held_bytes())},
                     {"peak_gpu_bytes", static_cast<double>(context.device.backend->peak_bytes())}}};
}

}  // namespace lullwork
