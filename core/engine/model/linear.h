// Runs linear layers with their biases and LoRA adapters. Their backward pass adds straight to the weights' gradients.
#pragma once

#include "core/engine/model/tape.h"
#include "core/engine/model/weight.h"

namespace lullwork {

// Describes the layer y = x W + bias + adapter_scale x (x A^T) B^T. The weights must outlive the tape.
struct Linear {
  const Weight* matrix = nullptr;
  // These three are null where the layer has no such tensor.
  const Weight* bias = nullptr;
  const Weight* adapter_a = nullptr;
  const Weight* adapter_b = nullptr;
  double adapter_scale = 0;
};

// Turns (N, inputs) into (N, outputs) for each of the layers, which share their input.
std::vector<Variable> linear(Tape& tape, const Variable& input, const std::vector<Linear>& layers);

// Multiplies each segment of the rows by its own matrix.
Variable segmented_linear(Tape& tape, const Variable& input, const std::vector<const Weight*>& matrices,
                          const std::shared_ptr<const Segments>& segments);

}  // namespace lullwork
