// These functions allocate and transfer tensors, and compute on elements and rows with libtorch's own operators.
// backend.h describes each function of the namespace on_torch under the same name.
#pragma once

#include <c10/core/Device.h>

#include "core/engine/backend/device_tensor.h"
#include "core/tensors/files/stored_tensor.h"

namespace lullwork::on_torch {

DeviceTensor allocate(c10::Device device, const Shape& shape, ElementType type);
DeviceTensor borrow(const StoredTensor& stored);
void upload(const DeviceTensor& target, std::string_view bytes);
void download(void* target, const DeviceTensor& source);

void fill_zero(const DeviceTensor& target);
void combine(const DeviceTensor& target, const DeviceTensor& first, double first_scale, const DeviceTensor& second,
             double second_scale);
void copy_columns(const DeviceTensor& target, int64_t target_first, const DeviceTensor& source, int64_t source_first,
                  int64_t count);
void gather_rows(const DeviceTensor& target, const DeviceTensor& table, const DeviceTensor& ids);
void add_rows(const DeviceTensor& table, const DeviceTensor& rows, const DeviceTensor& ids);
void add_bias(const DeviceTensor& target, const DeviceTensor& bias);
void add_column_sums(const DeviceTensor& target, const DeviceTensor& rows);
void add_sum(const DeviceTensor& total, const DeviceTensor& values, double scale, bool squared);
void row_argmax(const DeviceTensor& values, const DeviceTensor& columns, const DeviceTensor& logits);

}  // namespace lullwork::on_torch
