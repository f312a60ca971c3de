// This function merges the models that an owner names into a new folder, which appears whole or not at all.
#pragma once

#include "core/models/export/export_format.h"
#include "core/owner/create/draft.h"

namespace lullwork {

struct MergeRequest {
  Path target;
  std::vector<std::string> models;
  // If this is empty, the base is the one that the models themselves name, if any.
  std::string base;
  MergeMethod method = MergeMethod::average;
  // Each of these two is empty, or has one number for all the models, or has one for each model.
  std::vector<double> weights;
  std::vector<double> densities;
  double scale = 1;
  int64_t seed = 0;
  // Without a format, adapters are merged into an adapter where that is exact and no base is named.
  std::optional<ExportFormat> format;
};

struct MergeOutcome {
  std::vector<std::string> models;
  ExportFormat format = ExportFormat::hugging_face;
};

MergeOutcome merge_models(const MergeRequest& request, const CreationMonitor& monitor = {});

}  // namespace lullwork
