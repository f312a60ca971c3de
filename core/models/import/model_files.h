// Which of a model's files matter, whether they lie in a folder or on the hub.
#pragma once

#include <functional>
#include <set>
#include <vector>

#include "core/base/files/files.h"
#include "core/architecture/model_shape.h"

namespace lullwork {

struct ModelFiles {
  // With "/" between folders.
  std::set<std::string> names;
  // Where one of them lies, once it has been fetched.
  std::function<Path(const std::string& name)> fetch;
};

struct ModelContents {
  ModelShape shape;
  // In order, and each among the files' names.
  std::vector<std::string> weight_names;
};

ModelFiles files_in(const Path& folder);

// Reads config.json and the index of the shards. Refuses other kinds of folder by name.
ModelContents read_contents(const ModelFiles& files);

// Fetches those that describe the tokenizer.
void fetch_tokenizer(const ModelFiles& files);

// From the model card. Empty if there is none, or if it states none.
std::string licence_of(const ModelFiles& files);

// `start` is at least the first line of the file.
void refuse_lfs_pointer(std::string_view start, std::string_view name);

[[noreturn]] void refuse_gguf();

}  // namespace lullwork
