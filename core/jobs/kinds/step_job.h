// A StepJob takes one step of the optimisers on a sum of packed gradients. It produces the blobs "momentum" and
// "squares", and a blob "weights" for each part of the model. part_name() numbers the parts.
#pragma once

#include "core/jobs/job_kind.h"
#include "core/jobs/optimiser_settings.h"

namespace lullwork {

constexpr int64_t max_stages = 64;

// Returns "weights", "weights.1", "weights.2" and so on, given "weights" as the name of the first part.
std::string part_name(std::string_view first, int64_t part);

struct ScaledGradient {
  Hash blob;
  double scale = 1;

  bool operator==(const ScaledGradient&) const = default;
};

struct StepJob {
  static constexpr const char* kind = "step";
  static constexpr RunBy run_by = RunBy::owner;

  ModelShape shape;
  // Together, these snapshots hold each trained tensor exactly once.
  std::vector<Hash> parts;
  // These blobs hold the optimisers' state and the quantisation error so far. An absent blob stands for zeros.
  std::optional<Hash> momentum_blob;
  std::optional<Hash> exp_avg_sq_blob;
  std::optional<Hash> residual_blob;
  std::vector<ScaledGradient> gradients;
  // The gradients come from these rows, and their sum is divided by the number of scored tokens in them.
  Rows rows;
  // Steps are numbered from 1.
  int64_t number = 1;
  // The scale multiplies both learning rates.
  double rate_scale = 1;
  OptimiserSettings optimiser;
  // If true, the job also produces the blob "residual", and a coded "update" for each part.
  bool codes_updates = false;

  Json to_json() const;
  static StepJob from_json(const Json& json);
  BlobSet inputs() const;
  bool operator==(const StepJob&) const = default;
};

}  // namespace lullwork
