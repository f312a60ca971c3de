// Finds a pretrained model in a Hugging Face folder or on the hub. Whatever the engine would compute differently is
// refused by name.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/hub/download_monitor.h"
#include "core/hub/hub_name.h"
#include "core/hub/mapped_weights.h"
#include "core/protocol/messages/project_messages.h"

namespace lullwork {

struct PretrainedModel {
  // This is the model's name on the hub, or else its folder's name.
  std::string name;
  // This is the licence as the model card states it, and may be empty.
  std::string licence;
  // This folder holds config.json and the tokenizer's files.
  Path folder;
  // The shape's context is as long as its positions allow.
  ModelShape shape;
  // These safetensors files exist once fetch_weights() has returned.
  std::vector<Path> weight_files;
  int64_t weight_bytes = 0;
  // This is set if anybody can fetch the same files from the hub. Its files are in the order of `weight_files`.
  std::optional<HubSource> hub;
};

// Takes a folder that exists, or else a name on the hub. It fetches only the small files.
PretrainedModel find_pretrained(const std::string& folder_or_name, const DownloadMonitor& monitor = {});
// Returns the folder that holds a model's tokenizer, even if Lullwork does not know the model's family.
Path find_tokenizer(const std::string& folder_or_name, const DownloadMonitor& monitor = {});
// Downloads the weights, or resumes their download. It checks each file's hash, and each tensor against the shape.
void fetch_weights(PretrainedModel& model, const DownloadMonitor& monitor = {});

}  // namespace lullwork
