#include "core/engine/model/stage.h"

#include <algorithm>
#include <numeric>

#include "core/engine/backend/transfers.h"
#include "core/engine/model/head.h"

namespace lullwork {
namespace {

// Runs the head and the backward pass, and returns the summed loss.
double score(Tape& tape, const StageContext& stage, const Variable& hidden, const MicroBatch& micro) {
  const DeviceTensor losses = stage.backend.allocate(micro.targets.shape(), ElementType::f32);
  Head(stage.backend, stage.decoder.head(), stage.max_logits)
      .score(tape, losses, select_rows(tape, hidden, micro.scored), micro.targets, stage.loss_scale);
  const std::vector<float> values = copy_to_host(stage.backend, losses).values;
  return std::accumulate(values.begin(), values.end(), 0.0);
}

}  // namespace

StageResult run_stage_pass(const StageContext& stage, const StagePass& pass,
                           const std::function<void()>& between_micro_batches) {
  Backend& backend = stage.backend;
  const ModelShape& shape = stage.shape;
  const int64_t rows = std::ssize(pass.rows) / (shape.context + 1);
  const int64_t row_numbers = shape.context * shape.width;
  StageResult result;
  if (!pass.backward || pass.input != nullptr) result.stream.resize(rows * row_numbers);
  for (int64_t first = 0; first < rows; first += stage.plan.rows) {
    if (between_micro_batches) between_micro_batches();
    const int64_t count = std::min(stage.plan.rows, rows - first);
    const auto send = [&](const Tensor& stream) {
      return upload_values(backend, {count * shape.context, shape.width},
                           std::span(stream.values).subspan(first * row_numbers, count * row_numbers));
    };
    const auto scaled = [&](const DeviceTensor& stream, double scale) {
      backend.combine(stream, stream, scale, {}, 0);
      return stream;
    };
    const auto keep = [&](const DeviceTensor& stream) {
      backend.download(&result.stream[first * row_numbers], stream);
    };
    MicroBatch micro =
        upload_rows(backend, pass.rows.subspan(first * (shape.context + 1), count * (shape.context + 1)), shape);
    if (pass.ends_the_model() && !micro.scored.defined()) continue;
    Tape tape(backend, pass.backward);
    micro.input.recompute = stage.plan.recompute;
    micro.input.has_next_stage = !pass.ends_the_model();
    if (pass.input != nullptr) micro.input.stream = tape.variable(send(*pass.input), true);
    const Variable hidden = stage.decoder.hidden(tape, micro.input);
    if (!pass.backward) {
      keep(hidden.value);
      continue;
    }
    if (pass.output_gradient != nullptr) {
      tape.backward(hidden.gradient, scaled(send(*pass.output_gradient), stage.loss_scale));
    } else {
      result.summed_loss += score(tape, stage, hidden, micro);
    }
    if (pass.input != nullptr) keep(scaled(take_gradient(micro.input.stream.gradient), 1 / stage.loss_scale));
  }
  return result;
}

}  // namespace lullwork
