// These functions route tokens through a mixture of experts with libtorch's own operators. None waits for the device.
#pragma once

#include "core/engine/backend/operands.h"

namespace lullwork::on_torch {

void route(const ExpertRoutes& routes, const DeviceTensor& counts, const DeviceTensor& logits);
void route_backward(const DeviceTensor& logits_gradient, const ExpertRoutes& routes, const DeviceTensor& gates_gradient,
                    const DeviceTensor& last_counts, double balance);
void mix_rows(const DeviceTensor& target, const DeviceTensor& sorted, const DeviceTensor& places,
              const DeviceTensor& gates);
void mix_rows_backward(const DeviceTensor& sorted_gradient, const DeviceTensor& gates_gradient,
                       const DeviceTensor& sorted, const ExpertRoutes& routes, const DeviceTensor& output_gradient);

}  // namespace lullwork::on_torch
