#include "core/hub/mapped_weights.h"

#include <nlohmann/json.hpp>

#include "core/base/binary.h"
#include "core/base/error.h"
#include "core/base/json.h"
#include "core/hub/model_files.h"
#include "core/tensors/files/safetensors.h"

namespace lullwork {
namespace {

constexpr uint64_t max_header_bytes = 16 << 20;

ModelShape untied(ModelShape shape) {
  shape.tied_head = false;
  return shape;
}

std::string embedding_name(const ModelShape& shape) { return module_names(shape).embedding + ".weight"; }

// A tied head and its embedding may be stored under either name, or under both.
template <class Tensors>
void drop_tied_head(const ModelShape& shape, Tensors& tensors) {
  const std::string head_name = head_tensor_name(untied(shape));
  if (!shape.tied_head || !tensors.contains(head_name)) return;
  tensors.try_emplace(embedding_name(shape), tensors.at(head_name));
  tensors.erase(head_name);
}

// Adds the file's tensors under the names of model_layout(), and keeps the head even if it is tied.
void add_tensors(const ModelShape& shape, const Path& path, std::string_view bytes, StoredTensors& all) {
  refuse_lfs_pointer(bytes, path.string());
  try {
    if (bytes.starts_with("GGUF")) refuse_gguf();
    const auto name_of_stored = [whole = untied(shape)](const std::string& name) { return layout_name(whole, name); };
    for (const auto& [stored, tensor] :
         view_safetensors(bytes, [&](const auto& name) { return !name_of_stored(name); })) {
      if (tensor.type == NumberType::nf4 && !shape.adapter.quantised_base) {
        fail("The tensor {} is pre-quantised (NF4). Use the model that it was made from.", printable(stored));
      }
      const std::string name = name_of_stored(stored).value_or(stored);
      if (!all.emplace(name, tensor).second) fail("The tensor {} is stored twice.", printable(name));
    }
  } catch (const NewerFormat&) {
    throw;
  } catch (const Error& error) {
    fail("{}: {}", path.string(), error.what());
  }
}

StoredTensors map_tensors(const ModelShape& shape, const std::vector<Path>& paths,
                          std::vector<std::unique_ptr<MappedFile>>& files) {
  StoredTensors tensors;
  for (const Path& path : paths) {
    add_tensors(shape, path, files.emplace_back(std::make_unique<MappedFile>(path))->bytes(), tensors);
  }
  return tensors;
}

void require_model(const ModelShape& shape, StoredTensors& tensors) {
  drop_tied_head(shape, tensors);
  require_layout(layout_of(tensors), model_layout(shape), "checkpoint");
}

bool same_values(const StoredTensor& first, const StoredTensor& second) {
  if (first.shape != second.shape) return false;
  return first.type == second.type ? first.bytes == second.bytes : first.decoded() == second.decoded();
}

Shape shape_in_header(const std::string& name, const Json& entry) {
  const std::string type = text_field(entry, "dtype");
  if (type != "F32" && type != "F16" && type != "BF16") {
    fail("The tensor {} has the type {}. Lullwork reads F32, F16 and BF16, and nothing pre-quantised.", printable(name),
         printable(type));
  }
  Shape shape;
  for (const Json& size : array_field(entry, "shape", max_tensor_rank)) {
    shape.push_back(as_integer(size, "shape", 0, max_json_integer));
  }
  return shape;
}

}  // namespace

MappedWeights::MappedWeights(const ModelShape& shape, const std::vector<Path>& files)
    : tensors_(map_tensors(shape, files, files_)) {
  require_model(shape, tensors_);
}

TensorSet MappedWeights::decoded() const {
  TensorSet decoded;
  for (const auto& [name, tensor] : tensors_) decoded[name] = tensor.decoded();
  return decoded;
}

Tensor MappedWeights::take(const std::string& name) const {
  Tensor tensor = tensors_.at(name).decoded();
  for (const std::unique_ptr<MappedFile>& file : files_) file->drop_pages();
  return tensor;
}

int64_t header_end(std::string_view start, const std::string& name) {
  refuse_lfs_pointer(start, name);
  if (start.size() < 8 || number_at<uint64_t>(start, 0) > max_header_bytes) fail("{} is not a safetensors file.", name);
  return 8 + number_at<int64_t>(start, 0);
}

void check_headers(const ModelShape& shape, const std::map<std::string, std::string>& starts) {
  Layout layout;
  for (const auto& [file, start] : starts) {
    const Json header = parse_json_object(start.substr(8, header_end(start, file) - 8), "header of " + file);
    for (const auto& [stored, entry] : header.items()) {
      const std::optional<std::string> name = layout_name(untied(shape), stored);
      if (name && stored != "__metadata__") layout[*name] = shape_in_header(stored, entry);
    }
  }
  drop_tied_head(shape, layout);
  require_layout(layout, model_layout(shape), "checkpoint");
}

ModelShape check_weights(ModelShape shape, const std::vector<Path>& files) {
  ModelShape plain = shape;
  plain.adapter = {};
  std::vector<std::unique_ptr<MappedFile>> mapped;
  StoredTensors tensors = map_tensors(plain, files, mapped);
  const auto head = tensors.find(head_tensor_name(untied(shape)));
  const auto embedding = tensors.find(embedding_name(shape));
  if (shape.tied_head && head != tensors.end() && embedding != tensors.end()) {
    shape.tied_head = same_values(head->second, embedding->second);
  }
  require_model(shape, tensors);
  return shape;
}

}  // namespace lullwork
