// Reads and writes the name and the shape that open each tensor in our own binary formats.
#pragma once

#include "core/base/binary.h"
#include "core/tensors/tensor_set.h"

namespace lullwork {

int64_t tensor_header_bytes(const std::string& name, const Shape& shape);
void append_tensor_header(std::string& bytes, const std::string& name, const Shape& shape);

// Adds the tensor to the layout and returns its entry. The names must come in ascending order. `what` names the data in
// errors.
const Layout::value_type& read_tensor_header(BinaryReader& reader, Layout& layout, std::string_view what);

}  // namespace lullwork
