#include "core/tensors/files/tensor_header.h"

#include "core/base/error.h"

namespace lullwork {

int64_t tensor_header_bytes(const std::string& name, const Shape& shape) {
  return 3 + std::ssize(name) + (4 * std::ssize(shape));
}

void append_tensor_header(std::string& bytes, const std::string& name, const Shape& shape) {
  append_number(bytes, static_cast<uint16_t>(name.size()));
  bytes += name;
  append_number(bytes, static_cast<uint8_t>(shape.size()));
  for (const int64_t size : shape) append_number(bytes, static_cast<uint32_t>(size));
}

const Layout::value_type& read_tensor_header(BinaryReader& reader, Layout& layout, std::string_view what) {
  const std::string name(reader.take(reader.number<uint16_t>()));
  if (!layout.empty() && name <= layout.rbegin()->first)
    fail("The {} tensor {} is repeated or out of order.", what, printable(name));
  Shape shape(reader.number<uint8_t>());
  if (shape.size() > max_tensor_rank) fail("The {} tensor {} has too many axes.", what, printable(name));
  for (int64_t& size : shape) size = reader.number<uint32_t>();
  return *layout.emplace(name, std::move(shape)).first;
}

}  // namespace lullwork
