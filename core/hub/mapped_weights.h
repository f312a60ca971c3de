// Reads a pretrained model's safetensors files, and checks them against the model's shape.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/architecture/model_layout.h"
#include "core/base/files/files.h"
#include "core/base/files/mapped_file.h"

namespace lullwork {

// Maps the files into memory. Their tensors get the names of model_layout(), and must match that layout.
class MappedWeights {
 public:
  MappedWeights(const ModelShape& shape, const std::vector<Path>& files);

  const StoredTensors& tensors() const { return tensors_; }
  TensorSet decoded() const;
  // Decodes one tensor, and then drops the files' pages, so that they take no memory until they are read again.
  Tensor take(const std::string& name) const;

 private:
  std::vector<std::unique_ptr<MappedFile>> files_;
  StoredTensors tensors_;
};

// Returns the offset at which a safetensors file's header ends, which the file's first eight bytes tell.
int64_t header_end(std::string_view start, const std::string& name);

// Checks a model from its headers alone, so that it can be refused before it is downloaded. `starts` maps each file's
// name to its first bytes, at least up to header_end().
void check_headers(const ModelShape& shape, const std::map<std::string, std::string>& starts);

// Checks the files, and returns the shape. As in transformers, the head becomes untied if the files hold one that
// differs from the embedding.
ModelShape check_weights(ModelShape shape, const std::vector<Path>& files);

}  // namespace lullwork
