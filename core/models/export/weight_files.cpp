#include "core/models/export/weight_files.h"

#include <nlohmann/json.hpp>

#include "core/base/binary.h"
#include "core/base/files/durable_files.h"
#include "core/base/json.h"
#include "core/base/text/text.h"
#include "core/models/export/export_version.h"
#include "core/models/export/staged_file.h"
#include "core/models/export/weight_coding.h"

namespace lullwork {
namespace {

std::vector<Layout> cut_into_files(const Layout& layout, int64_t max_file_bytes, WeightType type) {
  std::vector<Layout> files;
  int64_t room = 0;
  for (const auto& [name, shape] : layout) {
    const int64_t bytes = coded_bytes(type, shape);
    if (bytes > room) {
      files.emplace_back();
      room = max_file_bytes;
    }
    files.back()[name] = shape;
    room -= bytes;
  }
  return files;
}

}  // namespace

void write_weight_file(const Path& file, const Layout& layout, const TensorMaker& make, WeightType type) {
  // transformers refuses a file whose format is not "pt".
  Json header = {{"__metadata__", {{"format", "pt"}, {"lullwork_export", std::to_string(export_version)}}}};
  int64_t offset = 0;
  for (const auto& [name, shape] : layout) {
    const int64_t end = offset + coded_bytes(type, shape);
    header[name] = {{"dtype", name_of(number_type_of(type))}, {"shape", shape}, {"data_offsets", {offset, end}}};
    offset = end;
  }
  std::string text = to_text(header);
  text.append((8 - (text.size() % 8)) % 8, ' ');
  std::string opening;
  append_number<uint64_t>(opening, text.size());

  StagedFile staged(file);
  staged.write(opening + text);
  for (const auto& [name, shape] : layout) staged.write(coded_values(make(name).values, type));
  staged.commit();
}

void write_weight_files(const Path& folder, const Layout& layout, const TensorMaker& make, int64_t max_file_bytes,
                        WeightType type) {
  const std::vector<Layout> files = cut_into_files(layout, max_file_bytes, type);
  if (files.size() == 1) {
    write_weight_file(folder / "model.safetensors", layout, make, type);
    return;
  }
  Json index = {{"metadata", {{"total_size", coded_bytes(type, {element_count(layout)})}}}};
  for (size_t i = 0; i < files.size(); ++i) {
    const std::string file = formatted("model-{:05}-of-{:05}.safetensors", i + 1, files.size());
    write_weight_file(folder / file, files[i], make, type);
    for (const auto& [name, shape] : files[i]) index["weight_map"][name] = file;
  }
  write_file_durably(folder / "model.safetensors.index.json", to_text(index, 2) + "\n");
}

}  // namespace lullwork
