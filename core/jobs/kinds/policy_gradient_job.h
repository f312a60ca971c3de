// A PolicyGradientJob takes local steps of GRPO on rollouts that have their rewards, with fresh optimisers. It
// produces the blob "delta".
#pragma once

#include "core/jobs/delta_results.h"
#include "core/jobs/rollout_sets.h"

namespace lullwork {

constexpr size_t max_policy_blobs = 1024;

struct PolicyGradientJob {
  static constexpr const char* kind = "policy_gradient";
  static constexpr RunBy run_by = RunBy::anybody;
  static constexpr UnitPurpose purpose = UnitPurpose::training;
  static constexpr bool reserves_next_weights = true;
  static inline const Rows rows = {};

  ModelRef model;
  // The groups are shuffled by the seed, and then divided evenly among the steps. Each step needs a group.
  RolloutSet rollouts;
  int64_t seed = 0;
  // Each step has one scale, which multiplies both learning rates.
  std::vector<double> rate_scales;
  OptimiserSettings optimiser;
  // The rollouts were sampled at this temperature.
  double temperature = 1;
  // A token is not pushed further once its probability has changed by this fraction since it was sampled.
  double clip = 0.2;

  int64_t steps() const { return std::ssize(rate_scales); }

  Json to_json() const;
  static PolicyGradientJob from_json(const Json& json);
  BlobSet inputs() const { return BlobSet::of(model, rollouts.blobs); }
  bool operator==(const PolicyGradientJob&) const = default;

  static bool is_owner_only() { return false; }
  static ModelPartition partition() { return {}; }
  std::vector<InputLimit> extra_input_limits() const { return rollouts.input_limits(); }
  int64_t extra_memory_bytes() const { return rollouts.memory_bytes(); }
  ExpectedOutput expected_output() const;
  void check_blobs(const JobOutput& output) const { check_delta(output, trained_layout(model.shape)); }
  ScreeningRule screening() const { return {summed_learning_rates(rate_scales, optimiser), 0.95}; }
  static Fingerprint fingerprint(const JobOutput& output, uint64_t secret) {
    return fingerprint_of_delta(output, secret);
  }
  static double cosine(const Fingerprint& claimed, const Fingerprint& replayed) {
    return cosine_similarity(claimed.sketch, replayed.sketch);
  }
  Comparison compare(const Fingerprint& claimed, const Fingerprint& replayed, MeasuredCosines cosines) const {
    return compare_deltas(claimed, replayed, cosines, steps());
  }
};

}  // namespace lullwork
