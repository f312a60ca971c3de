#include "core/tensors/safetensors.h"

#include "core/base/binary.h"
#include "core/base/error.h"
#include "core/base/json.h"

namespace lullwork {
namespace {

constexpr int snapshot_version = 1;
constexpr uint64_t max_header_bytes = 16 << 20;
constexpr const char* metadata_key = "__metadata__";
constexpr const char* version_key = "lullwork_snapshot";

// Other programs' files have no version of ours.
void check_version(const Json& metadata) {
  if (!has_field(metadata, version_key)) return;
  require_version("snapshot", std::strtoll(text_field(metadata, version_key).c_str(), nullptr, 10), snapshot_version);
}

Tensor decode_tensor(const Json& entry, std::string_view data) {
  const std::string type = text_field(entry, "dtype");
  if (type != "F32") fail("Its type is {}, and only F32 can be read.", printable(type));
  Tensor tensor;
  for (const Json& size : array_field(entry, "shape", max_tensor_rank)) {
    tensor.shape.push_back(as_integer(size, "shape", 1, max_json_integer));
  }
  const Json& offsets = array_field(entry, "data_offsets", 2);
  if (offsets.size() != 2) fail("It needs two data_offsets.");
  const int64_t begin = as_integer(offsets[0], "data_offsets", 0, max_json_integer);
  const int64_t end = as_integer(offsets[1], "data_offsets", begin, max_json_integer);
  if (end > std::ssize(data)) fail("It ends {} bytes after the file does.", end - std::ssize(data));
  const int64_t count = element_count(tensor.shape);
  if (end - begin != count * 4) fail("It has {} bytes, and its shape needs {}.", end - begin, count * 4);
  tensor.values.resize(count);
  std::memcpy(tensor.values.data(), data.data() + begin, end - begin);
  return tensor;
}

}  // namespace

std::string encode_safetensors(const TensorSet& tensors) {
  // transformers refuses a file whose format is not "pt".
  Json header = {{metadata_key, {{"format", "pt"}, {version_key, std::to_string(snapshot_version)}}}};
  size_t offset = 0;
  for (const auto& [name, tensor] : tensors) {
    const size_t end = offset + (tensor.values.size() * sizeof(float));
    header[name] = {{"dtype", "F32"}, {"shape", tensor.shape}, {"data_offsets", {offset, end}}};
    offset = end;
  }
  std::string text = to_text(header);
  text.append((8 - (text.size() % 8)) % 8, ' ');

  std::string bytes;
  bytes.reserve(8 + text.size() + offset);
  append_number<uint64_t>(bytes, text.size());
  bytes += text;
  for (const auto& [name, tensor] : tensors) {
    bytes.append(reinterpret_cast<const char*>(tensor.values.data()), tensor.values.size() * sizeof(float));
  }
  return bytes;
}

TensorSet decode_safetensors(std::string_view bytes) {
  BinaryReader reader(bytes, "safetensors file");
  const auto header_bytes = reader.number<uint64_t>();
  if (header_bytes > max_header_bytes) fail("This is not a safetensors file: its header would exceed 16 MiB.");
  Json header = parse_json_object(reader.take(header_bytes), "safetensors header");
  check_version(header[metadata_key]);
  header.erase(metadata_key);

  TensorSet tensors;
  size_t used = 0;
  for (const auto& [name, entry] : header.items()) {
    try {
      tensors[name] = decode_tensor(entry, reader.rest());
    } catch (const Error& error) {
      fail("The tensor {} cannot be read. {}", printable(name), error.what());
    }
    // Otherwise a small file could ask for any amount of memory.
    used += tensors[name].values.size() * sizeof(float);
    if (used > reader.rest().size()) fail("The tensor {} overlaps another.", printable(name));
  }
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
