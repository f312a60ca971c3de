// prepared.json records what init made, and the settings that it was made with. Only added data changes the file.
#pragma once

#include "core/base/files/files.h"
#include "core/owner/project/settings.h"

namespace lullwork {

// Records one run of `lullwork add-data`.
struct DataAddition {
  // This hash stands for the added rows, so that the same data is not added twice.
  Hash content;
  // The project's target is raised to this many tokens.
  int64_t target_tokens = 0;
  // This is true until the ledger has been told.
  bool is_pending = false;
};

struct PreparedData {
  Hash first_weights;
  // These are the same weights cut into stages, if the method asks for stages.
  std::vector<Hash> first_parts;
  // These frozen files lie under an adapter.
  std::vector<Hash> base;
  // The training rows are empty if the clusters hold all the training data.
  Rows training;
  Rows held_out;
  double bytes_per_token = 1;
  // True if most records are conversations.
  bool chats = false;
  // These three describe the pretrained model, if there is one.
  std::string base_licence;
  int64_t model_bytes = 0;
  std::optional<HubSource> hub;
  // The weights began as this preset, in this project or an earlier one. The name is empty if they are pretrained.
  std::string preset;
  Clustering clustering;
  Parentage parentage;
  // These are the folders of the projects that trained the first weights, directly or through one another.
  std::vector<Path> ancestors = {};
  // Only a recipe with linear steps has this blob.
  std::optional<Hash> token_counts;
  // If the rows are prompts, this maps each of their shards to the blob of its records, and this is their mean length.
  std::map<Hash, Hash> prompt_records = {};
  double prompt_tokens = 0;
  // If the data has several sources, each has its own held-out rows here.
  std::vector<NamedRows> sources = {};
  // These are the addresses of the hub's data sets that were read, each pinned to a commit.
  std::vector<std::string> data_sets = {};
  std::vector<DataAddition> additions = {};
};

void write_prepared(const Path& file, ProjectSettings settings, const PreparedData& data);
std::pair<ProjectSettings, PreparedData> read_prepared(const Path& file);

}  // namespace lullwork
