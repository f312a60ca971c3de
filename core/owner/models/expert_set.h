// An ExpertSet names the files of a project's experts and their router, either in the project or in an export of it.
#pragma once

#include <stop_token>

#include "core/architecture/composition.h"
#include "core/models/export/model_export.h"
#include "core/owner/admin/pinned_blobs.h"
#include "core/owner/project/round_choice.h"
#include "core/protocol/messages/project_messages.h"

namespace lullwork {

struct ExpertSet {
  std::string name;
  ModelShape shape;
  Path tokenizer_folder;
  Path router;
  Mixing mixing;
  // Each expert has one safetensors file.
  std::vector<Path> experts;
  // If the experts are adapters, these files hold the frozen weights under them.
  std::vector<Path> base;
  // This is empty for an export, since only a project knows its experts' progress.
  std::vector<ExpertStatus> statuses;
  // The pins keep the experts' files readable while the project goes on training.
  std::shared_ptr<const PinnedBlobs> pins;

  // Converts an expert's number, which counts from 1, to its index. Throws a UsageError if there is no such expert.
  size_t index_of(int64_t number) const;
};

bool has_experts(const Path& folder);
// A project's files are checked against their hashes. An exported folder has only one round.
ExpertSet open_experts(const Path& folder, const RoundChoice& round = {});

// These two need a set that comes from a project. `common` has everything but the trained tensors.
TrainedModel expert_model(TrainedModel common, const ExpertSet& set, size_t index);
void write_experts(const Path& folder, const ExpertSet& set, const TrainedModel& common, const std::stop_token& stop);

}  // namespace lullwork
