// Lists the files of a Hugging Face model, whether they are in a folder or on the hub.
#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>

#include "core/base/files/files.h"

namespace lullwork {

// Lullwork reads no config, index or model card that is larger than this.
constexpr int64_t max_model_text_bytes = 16 << 20;
// A longer name of a licence counts as absent.
constexpr size_t max_licence_bytes = 200;

struct ModelFiles {
  // The names are relative paths, with "/" between folders.
  std::set<std::string> names;
  // This fetches one of the files if need be, and returns where it is.
  std::function<Path(const std::string& name)> fetch;
};

ModelFiles files_in(const Path& folder);

// Returns the licence that the model card states. It is empty if there is no card, or if the card states none.
std::string licence_of(const ModelFiles& files);

// Refuses a file that is only a Git LFS pointer. `start` must hold at least the file's first line.
void refuse_lfs_pointer(std::string_view start, std::string_view name);

[[noreturn]] void refuse_gguf();

}  // namespace lullwork
