// A model in a Hugging Face folder or on the hub. Whatever this engine would compute differently is refused by name.
#pragma once

#include <functional>
#include <stop_token>

#include "core/base/files/mapped_file.h"
#include "core/protocol/messages/project_messages.h"
#include "core/tensors/files/stored_tensor.h"

namespace lullwork {

struct PretrainedModel {
  // The hub's name for it, or else its folder's.
  std::string name;
  // As its model card states it. May be empty.
  std::string licence;
  // Holds config.json and the tokenizer's files.
  Path folder;
  // Its context is as long as its positions allow.
  ModelShape shape;
  // Safetensors files, which are there once fetch_weights() has returned.
  std::vector<Path> weight_files;
  int64_t weight_bytes = 0;
  // Set if anybody can fetch the same files from the hub. Its files are in the order of `weight_files`.
  std::optional<HubSource> hub;
};

struct DownloadWatch {
  std::function<void(const std::string& file, int64_t done, int64_t bytes)> progress;
  std::stop_token stop;
  // Called once a second while the hub's rate limit is waited out, with the seconds that have passed and the whole
  // wait.
  std::function<void(int64_t waited, int64_t seconds)> on_rate_limit;
};

// Whether the text could be OWNER/NAME, with or without @REVISION, or the address of a model's page.
bool is_hub_name(std::string_view text);

// A folder that exists, or else a hub name. Fetches only the small files.
PretrainedModel find_pretrained(const std::string& folder_or_name, const DownloadWatch& watch = {});
// The folder with the tokenizer of any model, whatever its architecture.
Path find_tokenizer(const std::string& folder_or_name, const DownloadWatch& watch = {});
// Goes on where a broken download ended, checks the files' hashes, and checks every tensor against the shape.
void fetch_weights(PretrainedModel& model, const DownloadWatch& watch = {});

// The tensors of a model's safetensors files, under the names of model_layout(), which they are checked against.
class Checkpoint {
 public:
  Checkpoint(const ModelShape& shape, const std::vector<Path>& files);

  const StoredTensors& tensors() const { return tensors_; }
  TensorSet decoded() const;
  // The files then take no memory until they are read again.
  Tensor take(const std::string& name) const;

 private:
  std::vector<std::unique_ptr<MappedFile>> files_;
  StoredTensors tensors_;
};

}  // namespace lullwork
