// Writes the GGUF container, version 3, which holds typed metadata and then tensors.
#pragma once

#include <functional>

#include "core/base/files/files.h"
#include "core/models/export/export_format.h"
#include "core/tensors/tensor_set.h"

namespace lullwork {

class GgufFile {
 public:
  // llama.cpp insists on each key's type, and it reads counts and ids as unsigned 32-bit numbers.
  void add_count(std::string_view key, int64_t count);
  void add_float(std::string_view key, double number);
  void add_bool(std::string_view key, bool on);
  void add_text(std::string_view key, std::string_view text);
  void add_texts(std::string_view key, const std::vector<std::string>& texts);
  void add_integers(std::string_view key, const std::vector<int32_t>& integers);
  void add_floats(std::string_view key, const std::vector<float>& numbers);
  void add_integer(std::string_view key, int32_t integer);

  // `make` is called only while the file is written.
  void add_tensor(std::string_view name, const Shape& shape, WeightType type, std::function<Tensor()> make);

  // After a crash, the path holds either the old file or the whole new one.
  void write(const Path& path) const;

 private:
  enum class ValueType : uint8_t { uint32 = 4, int32 = 5, float32 = 6, boolean = 7, text = 8, array = 9 };

  void begin_entry(std::string_view key, ValueType type);
  void begin_array(std::string_view key, ValueType type, size_t count);

  std::string metadata_;
  uint64_t metadata_count_ = 0;
  std::string tensor_list_;
  std::vector<std::pair<WeightType, std::function<Tensor()>>> makers_;
  uint64_t data_bytes_ = 0;
};

}  // namespace lullwork
