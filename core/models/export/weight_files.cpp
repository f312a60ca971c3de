#include "core/models/export/weight_files.h"

#include <nlohmann/json.hpp>

#include "core/base/binary.h"
#include "core/base/files/durable_files.h"
#include "core/base/json.h"
#include "core/base/text/text.h"
#include "core/models/export/export_version.h"
#include "core/models/export/staged_file.h"

namespace lullwork {
namespace {

std::vector<Layout> cut_into_files(const Layout& layout, int64_t max_file_bytes) {
  std::vector<Layout> files;
  int64_t room = 0;
  for (const auto& [name, shape] : layout) {
    const int64_t bytes = stored_bytes(NumberType::f32, shape);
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

void write_weight_file(const Path& file, const Layout& layout, const TensorMaker& make) {
  // transformers refuses a file whose format is not "pt".
  Json header = {{"__metadata__", {{"format", "pt"}, {"lullwork_export", std::to_string(export_version)}}}};
  int64_t offset = 0;
  for (const auto& [name, shape] : layout) {
    const int64_t end = offset + stored_bytes(NumberType::f32, shape);
    header[name] = {{"dtype", name_of(NumberType::f32)}, {"shape", shape}, {"data_offsets", {offset, end}}};
    offset = end;
  }
  std::string text = to_text(header);
  text.append((8 - (text.size() % 8)) % 8, ' ');
  std::string opening;
  append_number<uint64_t>(opening, text.size());

  StagedFile staged(file);
  staged.write(opening + text);
  for (const auto& [name, shape] : layout) staged.write(make(name).values);
  staged.commit();
}

void write_weight_files(const Path& folder, const Layout& layout, const TensorMaker& make, int64_t max_file_bytes) {
  const std::vector<Layout> files = cut_into_files(layout, max_file_bytes);
  if (files.size() == 1) {
    write_weight_file(folder / "model.safetensors", layout, make);
    return;
  }
  Json index = {{"metadata", {{"total_size", element_count(layout) * sizeof(float)}}}};
  for (size_t i = 0; i < files.size(); ++i) {
    const std::string file = formatted("model-{:05}-of-{:05}.safetensors", i + 1, files.size());
    write_weight_file(folder / file, files[i], make);
    for (const auto& [name, shape] : files[i]) index["weight_map"][name] = file;
  }
  write_file_durably(folder / "model.safetensors.index.json", to_text(index, 2) + "\n");
}

}  // namespace lullwork
