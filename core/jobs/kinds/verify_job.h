// A VerifyJob runs one forward pass over rollouts, with the noise that they should have been sampled with. For each of
// its blobs it produces the scores of a RolloutDeviation. It also produces two sketches of the whole pass, by which an
// audit can tell that the pass was really run.
#pragma once

#include "core/jobs/job_kind.h"
#include "core/jobs/rollout_deviation.h"
#include "core/jobs/rollout_sets.h"

namespace lullwork {

constexpr size_t max_verified_blobs = 48;

// Each number of a sketch is the sum of one value for each token, with random signs, divided by the square root of the
// number of tokens. The root mean square of a difference of two sketches therefore estimates that of the values.
struct PassSketches {
  static constexpr size_t size = 16;

  std::array<double, size> log_probs{};
  // The log-sum-exp of the logits is not among the claims, so only a real pass can give this sketch.
  std::array<double, size> log_sums{};
};

struct VerifyJob {
  static constexpr const char* kind = "verify";
  static constexpr RunBy run_by = RunBy::anybody;
  static constexpr UnitPurpose purpose = UnitPurpose::verifying;
  static constexpr bool reserves_next_weights = false;
  static inline const Rows rows = {};

  ModelRef model;
  RolloutSet rollouts;
  // These two are those of the RolloutJob that made the rollouts.
  double temperature = 0;
  int64_t seed = 0;

  static Scores scores_for(const std::vector<RolloutDeviation>& deviations, const PassSketches& sketches);
  static RolloutDeviation deviation_in(const Scores& scores, size_t blob);
  static RolloutDeviation deviation_in(const Fingerprint& fingerprint, size_t blob);

  Json to_json() const;
  static VerifyJob from_json(const Json& json);
  BlobSet inputs() const { return BlobSet::of(model, rollouts.blobs); }
  bool operator==(const VerifyJob&) const = default;

  static bool is_owner_only() { return false; }
  static ModelPartition partition() { return forward_only(); }
  std::vector<InputLimit> extra_input_limits() const { return rollouts.input_limits(); }
  int64_t extra_memory_bytes() const { return rollouts.memory_bytes(); }
  ExpectedOutput expected_output() const;
  static void check_blobs(const JobOutput& /*output*/) {}
  static ScreeningRule screening() { return no_screening; }
  Fingerprint fingerprint(const JobOutput& output, uint64_t secret) const;
  // Returns 1 less the spread of the two passes, which is the root mean square of their log-probabilities' differences.
  static double cosine(const Fingerprint& claimed, const Fingerprint& replayed);
  Comparison compare(const Fingerprint& claimed, const Fingerprint& replayed, MeasuredCosines cosines) const;
};

}  // namespace lullwork
