#include "core/models/export/gguf_file.h"

#include <ranges>

#include "core/base/binary.h"
#include "core/models/export/staged_file.h"
#include "core/models/export/weight_coding.h"

namespace lullwork {
namespace {

constexpr uint32_t gguf_version = 3;
// These are ggml's numbers for the types, in the order of WeightType.
constexpr std::array<uint32_t, 5> ggml_types = {0, 30, 1, 8, 2};
// Readers assume this alignment when general.alignment is absent.
constexpr uint64_t alignment = 32;

std::string padding_after(uint64_t bytes) {
  std::string padding((alignment - (bytes % alignment)) % alignment, '\0');
  return padding;
}

void append_text(std::string& bytes, std::string_view text) {
  append_number<uint64_t>(bytes, text.size());
  bytes += text;
}

}  // namespace

void GgufFile::begin_entry(std::string_view key, ValueType type) {
  ++metadata_count_;
  append_text(metadata_, key);
  append_number(metadata_, static_cast<uint32_t>(type));
}

void GgufFile::begin_array(std::string_view key, ValueType type, size_t count) {
  begin_entry(key, ValueType::array);
  append_number(metadata_, static_cast<uint32_t>(type));
  append_number<uint64_t>(metadata_, count);
}

void GgufFile::add_count(std::string_view key, int64_t count) {
  begin_entry(key, ValueType::uint32);
  append_number(metadata_, static_cast<uint32_t>(count));
}

void GgufFile::add_float(std::string_view key, double number) {
  begin_entry(key, ValueType::float32);
  append_number(metadata_, static_cast<float>(number));
}

void GgufFile::add_bool(std::string_view key, bool on) {
  begin_entry(key, ValueType::boolean);
  append_number(metadata_, static_cast<uint8_t>(on));
}

void GgufFile::add_text(std::string_view key, std::string_view text) {
  begin_entry(key, ValueType::text);
  append_text(metadata_, text);
}

void GgufFile::add_texts(std::string_view key, const std::vector<std::string>& texts) {
  begin_array(key, ValueType::text, texts.size());
  for (const std::string& text : texts) append_text(metadata_, text);
}

void GgufFile::add_integers(std::string_view key, const std::vector<int32_t>& integers) {
  begin_array(key, ValueType::int32, integers.size());
  for (const int32_t integer : integers) append_number(metadata_, integer);
}

void GgufFile::add_floats(std::string_view key, const std::vector<float>& numbers) {
  begin_array(key, ValueType::float32, numbers.size());
  for (const float number : numbers) append_number(metadata_, number);
}

void GgufFile::add_integer(std::string_view key, int32_t integer) {
  begin_entry(key, ValueType::int32);
  append_number(metadata_, integer);
}

void GgufFile::add_tensor(std::string_view name, const Shape& shape, WeightType type, std::function<Tensor()> make) {
  append_text(tensor_list_, name);
  append_number(tensor_list_, static_cast<uint32_t>(shape.size()));
  // The axis that varies fastest comes first.
  for (const int64_t size : std::views::reverse(shape)) append_number(tensor_list_, size);
  append_number(tensor_list_, ggml_types.at(static_cast<size_t>(type)));
  append_number(tensor_list_, data_bytes_);
  data_bytes_ += coded_bytes(type, shape);
  data_bytes_ += padding_after(data_bytes_).size();
  makers_.emplace_back(type, std::move(make));
}

void GgufFile::write(const Path& path) const {
  std::string header = "GGUF";
  append_number(header, gguf_version);
  append_number<uint64_t>(header, makers_.size());
  append_number(header, metadata_count_);
  header += metadata_ + tensor_list_;

  StagedFile staged(path);
  staged.write(header);
  staged.write(padding_after(header.size()));
  for (const auto& [type, make] : makers_) {
    const std::string bytes = coded_values(make().values, type);
    staged.write(bytes);
    staged.write(padding_after(bytes.size()));
  }
  staged.commit();
}

}  // namespace lullwork
