// prepared.json: what init made, and the settings that it made it with. It never changes.
#pragma once

#include "core/base/files/files.h"
#include "core/owner/project/settings.h"

namespace lullwork {

struct PreparedData {
  Hash first_weights;
  // The same, as a pipeline cuts them.
  std::vector<Hash> first_parts;
  // The frozen files under an adapter.
  std::vector<Hash> base;
  // Empty where the clusters have it all.
  Rows training;
  Rows held_out;
  double bytes_per_token = 1;
  // Most records are conversations.
  bool chats = false;
  // Of the pretrained model.
  std::string base_licence;
  int64_t model_bytes = 0;
  std::optional<HubSource> hub;
  // That the weights began as, here or in an earlier project. Empty if they are pretrained.
  std::string preset;
  Clustering clustering;
  Parentage parentage;
  // The folders of the projects that trained the first weights, directly or through one another.
  std::vector<Path> ancestors = {};
};

void write_prepared(const Path& file, ProjectSettings settings, const PreparedData& data);
std::pair<ProjectSettings, PreparedData> read_prepared(const Path& file);

}  // namespace lullwork
