#include "core/architecture/quantised_base.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/tensors/files/safetensors.h"

namespace lullwork {
namespace {

constexpr int64_t base_file_bytes = 1'000'000'000;

NumberType type_in_base(const std::string& name, const Shape& shape, NumberType stored) {
  if (is_hidden_matrix(name, shape.size())) return NumberType::nf4;
  return shape.size() > 1 && stored == NumberType::f32 ? NumberType::bf16 : stored;
}

}  // namespace

void quantise_base(const StoredTensors& model, const std::function<void(std::string_view file)>& store,
                   const std::function<void(double done)>& progress) {
  std::map<std::string, std::string> coded;
  StoredTensors file;
  int64_t bytes = 0;
  double done = 0;
  for (const auto& [name, tensor] : model) {
    const std::vector<float> values = tensor.decoded().values;
    if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) {
      fail("The model's tensor {} holds values that are not finite.", name);
    }
    const NumberType type = type_in_base(name, tensor.shape, tensor.type);
    file[name] = {type, tensor.shape, coded[name] = encode_values(values, type)};
    bytes += std::ssize(file[name].bytes);
    progress(++done / static_cast<double>(model.size()));
    if (bytes < base_file_bytes && name != model.rbegin()->first) continue;
    store(encode_stored_tensors(file));
    file.clear();
    coded.clear();
    bytes = 0;
  }
}

int64_t quantised_base_bytes(const ModelShape& model) {
  int64_t bytes = 0;
  for (const auto& [name, shape] : model_layout(model)) {
    bytes += stored_bytes(type_in_base(name, shape, NumberType::f32), shape);
  }
  return bytes;
}

}  // namespace lullwork
