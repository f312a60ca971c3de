#include "core/tensors/files/safetensors.h"

#include <nlohmann/json.hpp>

#include "core/base/binary.h"
#include "core/base/error.h"
#include "core/base/json.h"

namespace lullwork {
namespace {

constexpr int snapshot_version = 1;
constexpr uint64_t max_header_bytes = 16 << 20;
constexpr const char* metadata_key = "__metadata__";
constexpr const char* version_key = "lullwork_snapshot";

// Files from other programs carry no Lullwork version, and are accepted.
void check_version(const Json& metadata) {
  if (!has_field(metadata, version_key)) return;
  require_version("snapshot", std::strtoll(text_field(metadata, version_key).c_str(), nullptr, 10), snapshot_version);
}

constexpr std::string_view nf4_key_prefix = "lullwork_nf4:";

Shape shape_field(const Json& entry) {
  Shape shape;
  for (const Json& size : array_field(entry, "shape", max_tensor_rank)) {
    shape.push_back(as_integer(size, "shape", 1, max_json_integer));
  }
  return shape;
}

StoredTensor type_and_shape(const std::string& name, const Json& entry, const Json& metadata) {
  const std::string type = text_field(entry, "dtype");
  for (const NumberType known : {NumberType::f32, NumberType::f16, NumberType::bf16}) {
    if (type == name_of(known)) return {known, shape_field(entry)};
  }
  // has_field() takes a C string, so it would cut the name short at a zero byte.
  const auto note = metadata.find(std::string(nf4_key_prefix) + name);
  if (type != "U8" || note == metadata.end()) {
    fail("Its type is {}, and only F32, F16 and BF16 can be read.", printable(type));
  }
  return {NumberType::nf4, shape_field(parse_json_object(as_text(*note, note.key(), 256), "4-bit shape"))};
}

std::string_view data_range(const StoredTensor& tensor, const Json& entry, std::string_view data) {
  const Json& offsets = array_field(entry, "data_offsets", 2);
  if (offsets.size() != 2) fail("It needs two data_offsets.");
  const int64_t begin = as_integer(offsets[0], "data_offsets", 0, max_json_integer);
  const int64_t end = as_integer(offsets[1], "data_offsets", begin, max_json_integer);
  if (end > std::ssize(data)) fail("It ends {} bytes after the file does.", end - std::ssize(data));
  const int64_t needed = stored_bytes(tensor.type, tensor.shape);
  if (end - begin != needed) fail("It has {} bytes, and its shape needs {}.", end - begin, needed);
  return data.substr(begin, needed);
}

// The header depends only on the tensors' types and shapes, so their bytes may be absent.
std::string header_of(const StoredTensors& tensors) {
  // transformers refuses a file whose format is not "pt".
  Json header = {{metadata_key, {{"format", "pt"}, {version_key, std::to_string(snapshot_version)}}}};
  int64_t offset = 0;
  for (const auto& [name, tensor] : tensors) {
    const int64_t end = offset + stored_bytes(tensor.type, tensor.shape);
    header[name] = {{"dtype", name_of(tensor.type)}, {"shape", tensor.shape}, {"data_offsets", {offset, end}}};
    if (tensor.type == NumberType::nf4) {
      header[name].update({{"dtype", "U8"}, {"shape", {end - offset}}});
      header[metadata_key][std::string(nf4_key_prefix) + name] = to_text({{"shape", tensor.shape}});
    }
    offset = end;
  }
  std::string text = to_text(header);
  text.append((8 - (text.size() % 8)) % 8, ' ');

  std::string bytes;
  append_number<uint64_t>(bytes, text.size());
  return bytes + text;
}

}  // namespace

std::string snapshot_header(const Layout& layout) {
  StoredTensors tensors;
  for (const auto& [name, shape] : layout) tensors[name].shape = shape;
  return header_of(tensors);
}

std::string_view bytes_of(const Tensor& tensor) {
  return {reinterpret_cast<const char*>(tensor.values.data()), tensor.values.size() * sizeof(float)};
}

StoredTensors view_of(const TensorSet& tensors) {
  StoredTensors views;
  for (const auto& [name, tensor] : tensors) views[name] = {NumberType::f32, tensor.shape, bytes_of(tensor)};
  return views;
}

void stream_snapshot(const Layout& layout, const TensorMaker& make,
                     const std::function<void(std::string_view)>& write) {
  write(snapshot_header(layout));
  for (const auto& [name, shape] : layout) {
    const Tensor tensor = make(name);
    if (tensor.shape != shape) fail("The tensor {} does not have the shape that the model needs.", name);
    write(bytes_of(tensor));
  }
}

std::string encode_stored_tensors(const StoredTensors& tensors) {
  std::string bytes = header_of(tensors);
  size_t size = bytes.size();
  for (const auto& [name, tensor] : tensors) size += tensor.bytes.size();
  bytes.reserve(size);
  for (const auto& [name, tensor] : tensors) bytes += tensor.bytes;
  return bytes;
}

std::string encode_safetensors(const TensorSet& tensors) { return encode_stored_tensors(view_of(tensors)); }

StoredTensors view_safetensors(std::string_view bytes, const std::function<bool(const std::string& name)>& skip) {
  BinaryReader reader(bytes, "safetensors file");
  const auto header_bytes = reader.number<uint64_t>();
  if (header_bytes > max_header_bytes) fail("This is not a safetensors file: its header would exceed 16 MiB.");
  Json header = parse_json_object(reader.take(header_bytes), "safetensors header");
  const Json metadata = std::move(header[metadata_key]);
  check_version(metadata);
  header.erase(metadata_key);

  StoredTensors tensors;
  size_t used = 0;
  for (const auto& [name, entry] : header.items()) {
    if (skip && skip(name)) continue;
    try {
      StoredTensor& tensor = tensors[name] = type_and_shape(name, entry, metadata);
      tensor.bytes = data_range(tensor, entry, reader.rest());
      used += tensor.bytes.size();
    } catch (const Error& error) {
      fail("The tensor {} cannot be read. {}", printable(name), error.what());
    }
    // With overlapping tensors, a small file could ask for any amount of memory.
    if (used > reader.rest().size()) fail("The tensor {} overlaps another.", printable(name));
  }
  return tensors;
}

TensorSet decode_safetensors(std::string_view bytes) {
  TensorSet tensors;
  for (const auto& [name, tensor] : view_safetensors(bytes)) tensors[name] = tensor.decoded();
  return tensors;
}

TensorSet read_safetensors(const Path& path) {
  const std::string bytes = read_file(path);
  try {
    return decode_safetensors(bytes);
  } catch (const Error& error) {
    fail("{}: {}", path.string(), error.what());
  }
}

}  // namespace lullwork
