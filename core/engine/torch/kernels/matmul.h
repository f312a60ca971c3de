// This function multiplies matrices with the fastest of the libraries that libtorch has for the device.
#pragma once

#include "core/engine/backend/operands.h"
#include "core/engine/torch/kernel_set.h"

namespace lullwork::on_torch {

// The libraries need a segment's bounds on the host, so the first product with new segments waits for the device.
void multiply(KernelSet kernels, const Product& product);

}  // namespace lullwork::on_torch
