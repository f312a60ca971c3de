// Checks another program's safetensors files against a model's shape.
#pragma once

#include "core/base/files/files.h"
#include "core/architecture/model_layout.h"

namespace lullwork {

// The bytes that open a file up to the end of its header, as its first eight tell.
int64_t header_end(std::string_view start, const std::string& name);

// By the files' names, each at least up to header_end(). So a model can be refused before it is downloaded.
void check_headers(const ModelShape& shape, const std::map<std::string, std::string>& starts);

// Returns the shape, with the head untied if the files hold one that differs from the embedding, as in transformers.
ModelShape check_weights(ModelShape shape, const std::vector<Path>& files);

}  // namespace lullwork
