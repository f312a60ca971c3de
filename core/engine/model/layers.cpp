#include "core/engine/model/layers.h"

#include "core/engine/backend/transfers.h"

namespace lullwork {

Variable add_residual(Tape& tape, const Residual& residual) {
  const auto& [stream, branch] = residual;
  if (!branch.value.defined()) return stream;
  Backend& backend = tape.backend();
  Variable sum = tape.variable(backend.allocate(stream.value.shape(), ElementType::f32),
                               stream.is_tracked() || branch.is_tracked());
  backend.combine(sum.value, stream.value, 1, branch.value, 1);
  if (!sum.is_tracked()) return sum;
  tape.record([&tape, slot = sum.gradient, stream_slot = stream.gradient, branch_slot = branch.gradient,
               branch_type = branch.value.type()] {
    const DeviceTensor output_gradient = take_gradient(slot);
    tape.add_gradient(stream_slot, output_gradient);
    if (branch_slot) tape.add_gradient(branch_slot, converted(tape.backend(), output_gradient, branch_type));
  });
  return sum;
}

Normed add_and_norm(Tape& tape, const Residual& input, const Weight& weight, const Weight* bias, double epsilon,
                    ElementType type) {
  Backend& backend = tape.backend();
  const Shape& shape = input.stream.value.shape();
  const Norm norm{.stream = input.stream.value,
                  .branch = input.branch.value,
                  .weight = weight.value,
                  .bias = bias != nullptr ? bias->value : DeviceTensor(),
                  .epsilon = epsilon,
                  .sum = input.branch.value.defined() ? backend.allocate(shape, ElementType::f32) : input.stream.value,
                  .normed = backend.allocate(shape, type),
                  .inverse_deviations = backend.allocate({shape[0]}, ElementType::f32)};
  backend.normalise(norm);
  const bool follows_trained = input.stream.is_tracked() || input.branch.is_tracked();
  const bool trains_bias = bias != nullptr && bias->is_trained();
  Normed output{tape.variable(norm.sum, follows_trained),
                tape.variable(norm.normed, follows_trained || weight.is_trained() || trains_bias)};
  if (!output.normed.is_tracked()) return output;

  const NormGradients saved{.sum = norm.sum,
                            .weight = weight.value,
                            .inverse_deviations = norm.inverse_deviations,
                            .is_layer_norm = bias != nullptr,
                            .weight_gradient = weight.gradient};
  tape.record([&tape, &backend, saved, type, bias_gradient = trains_bias ? bias->gradient : DeviceTensor(),
               sum_slot = output.stream.gradient, normed_slot = output.normed.gradient,
               stream_slot = input.stream.gradient, branch_slot = input.branch.gradient] {
    NormGradients gradients = saved;
    gradients.normed_gradient = take_gradient(normed_slot).view(saved.sum.shape());
    gradients.sum_gradient = take_gradient(sum_slot);
    gradients.stream_gradient = backend.allocate(saved.sum.shape(), ElementType::f32);
    const bool narrows = branch_slot && type != ElementType::f32;
    if (narrows) gradients.branch_gradient = backend.allocate(saved.sum.shape(), type);
    backend.normalise_backward(gradients);
    if (bias_gradient.defined()) backend.add_column_sums(bias_gradient, gradients.normed_gradient);
    tape.add_gradient(stream_slot, gradients.stream_gradient);
    tape.add_gradient(branch_slot, narrows ? gradients.branch_gradient : gradients.stream_gradient);
  });
  return output;
}

Variable embed(Tape& tape, const Weight& table, const RowIndices& indices) {
  Backend& backend = tape.backend();
  Variable rows =
      tape.variable(backend.allocate({indices.ids.count(), table.shape.at(1)}, ElementType::f32), table.is_trained());
  backend.gather_rows(rows.value, table.value, indices.ids);
  if (rows.is_tracked()) {
    tape.record([&backend, &table, indices, slot = rows.gradient] {
      backend.add_rows(table.gradient, take_gradient(slot), indices.ids, indices.order);
    });
  }
  return rows;
}

Variable select_rows(Tape& tape, const Variable& input, const DeviceTensor& ids) {
  if (ids.count() == input.value.size(0)) return input;
  Backend& backend = tape.backend();
  Variable rows =
      tape.variable(backend.allocate({ids.count(), input.value.size(1)}, input.value.type()), input.is_tracked());
  backend.gather_rows(rows.value, input.value, ids);
  if (!rows.is_tracked()) return rows;
  tape.record([&tape, &backend, ids, shape = input.value.shape(), slot = rows.gradient, input_slot = input.gradient] {
    const DeviceTensor output_gradient = take_gradient(slot);
    const DeviceTensor gradient = zeros_on(backend, shape, output_gradient.type());
    backend.add_rows(gradient, output_gradient, ids, {});
    tape.add_gradient(input_slot, gradient);
  });
  return rows;
}

Variable convert(Tape& tape, const Variable& input, ElementType type) {
  if (input.value.type() == type) return input;
  Variable output = tape.variable(converted(tape.backend(), input.value, type), input.is_tracked());
  if (output.is_tracked()) {
    tape.record([&tape, slot = output.gradient, input_slot = input.gradient, input_type = input.value.type()] {
      tape.add_gradient(input_slot, converted(tape.backend(), take_gradient(slot), input_type));
    });
  }
  return output;
}

Variable scale(Tape& tape, const Variable& input, double factor) {
  if (factor == 1) return input;
  const auto scaled = [&backend = tape.backend(), factor](const DeviceTensor& tensor) {
    DeviceTensor result = backend.allocate(tensor.shape(), tensor.type());
    backend.combine(result, tensor, factor, {}, 0);
    return result;
  };
  Variable output = tape.variable(scaled(input.value), input.is_tracked());
  if (output.is_tracked()) {
    tape.record([&tape, scaled, slot = output.gradient, input_slot = input.gradient] {
      tape.add_gradient(input_slot, scaled(take_gradient(slot)));
    });
  }
  return output;
}

std::vector<Variable> split_columns(Tape& tape, const Variable& input, const std::vector<int64_t>& widths) {
  Backend& backend = tape.backend();
  const ElementType type = input.value.type();
  std::vector<Variable> outputs;
  std::vector<GradientSlot> slots;
  int64_t first = 0;
  for (const int64_t width : widths) {
    outputs.push_back(tape.variable(backend.allocate({input.value.size(0), width}, type), input.is_tracked()));
    backend.copy_columns(outputs.back().value, 0, input.value, first, width);
    slots.push_back(outputs.back().gradient);
    first += width;
  }
  if (!outputs.front().is_tracked()) return outputs;
  tape.record([&tape, &backend, slots, widths, type, shape = input.value.shape(), input_slot = input.gradient] {
    const DeviceTensor gradient = backend.allocate(shape, type);
    int64_t column = 0;
    for (size_t i = 0; i < slots.size(); column += widths[i++])
      backend.copy_columns(gradient, column, take_gradient(slots[i]).view({shape[0], widths[i]}), 0, widths[i]);
    tape.add_gradient(input_slot, gradient);
  });
  return outputs;
}

Variable rotate(Tape& tape, const Variable& heads, const RopeTable& table, const DeviceTensor& positions) {
  tape.backend().rotate(heads.value, table, positions, false);
  if (heads.is_tracked()) {
    tape.record([&tape, table, positions, shape = heads.value.shape(), slot = heads.gradient] {
      tape.backend().rotate(slot->view(shape), table, positions, true);
    });
  }
  return heads;
}

Variable activate(Tape& tape, Activation kind, const Variable& input, const Variable& up) {
  Backend& backend = tape.backend();
  Variable output =
      tape.variable(backend.allocate(input.value.shape(), input.value.type()), input.is_tracked() || up.is_tracked());
  backend.activate(output.value, kind, input.value, up.value);
  if (!output.is_tracked()) return output;
  tape.record([&tape, kind, input, up, slot = output.gradient] {
    tape.backend().activate_backward(kind, input.value, up.value, take_gradient(slot));
    tape.add_gradient(input.gradient, input.value);
    tape.add_gradient(up.gradient, up.value);
  });
  return output;
}

Variable attend(Tape& tape, const Variable& queries, const Variable& keys, const Variable& values,
                const std::shared_ptr<const Documents>& documents, int64_t window) {
  const Attention attention{queries.value, keys.value, values.value, documents, window};
  const AttentionOutput attended = tape.backend().attend(attention);
  Variable output = tape.variable(attended.output.view({queries.value.size(0), -1}),
                                  queries.is_tracked() || keys.is_tracked() || values.is_tracked());
  if (!output.is_tracked()) return output;
  tape.record([&tape, attention, attended, slot = output.gradient, queries_slot = queries.gradient,
               keys_slot = keys.gradient, values_slot = values.gradient] {
    const AttentionGradients gradients =
        tape.backend().attend_backward(attention, attended, take_gradient(slot).view(attention.queries.shape()));
    tape.add_gradient(queries_slot, gradients.queries);
    tape.add_gradient(keys_slot, gradients.keys);
    tape.add_gradient(values_slot, gradients.values);
  });
  return output;
}

}  // namespace lullwork
