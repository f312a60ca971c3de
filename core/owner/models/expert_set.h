// A project's experts with their router: where they lie in the project, or as the folder that it exports.
#pragma once

#include <stop_token>

#include "core/architecture/composition.h"
#include "core/models/export/model_export.h"
#include "core/owner/project/round_choice.h"

namespace lullwork {

struct ExpertSet {
  std::string name;
  ModelShape shape;
  Path tokenizer_folder;
  Path router;
  Mixing mixing;
  // A safetensors file for each.
  std::vector<Path> experts;
  // Under adapters.
  std::vector<Path> base;
  // Only a project knows these.
  std::vector<ExpertStatus> facts;
  // Keeps the files of a project that is still training.
  std::shared_ptr<const ScratchFolder> pins;

  // From an expert's number. Refuses one that there is not.
  size_t index_of(int64_t number) const;
};

bool has_experts(const Path& folder);
// A project's files are checked against their hashes. An exported folder has only one round.
ExpertSet open_experts(const Path& folder, const RoundChoice& round = {});

// These two are for a project's set. `common` has all but the trained tensors.
TrainedModel expert_model(TrainedModel common, const ExpertSet& set, size_t index);
void write_experts(const Path& folder, const ExpertSet& set, const TrainedModel& common, const std::stop_token& stop);

}  // namespace lullwork
