// An EsEvaluateJob scores perturbed models for evolution strategies. For each pair it scores the model first with that
// pair's noise added and then with it subtracted. The scores are named "0", "1" and so on.
#pragma once

#include "core/jobs/job_kind.h"

namespace lullwork {

constexpr int64_t max_evaluated_pairs = 12;

struct EsEvaluateJob {
  static constexpr const char* kind = "probe";
  static constexpr RunBy run_by = RunBy::anybody;
  static constexpr UnitPurpose purpose = UnitPurpose::training;
  static constexpr bool reserves_next_weights = false;

  ModelRef model;
  Rows rows;
  int64_t seed = 0;
  // The seed and each of these indices determine one pair's noise.
  std::vector<int64_t> pairs;
  // The noise moves every weight by this much.
  double sigma = 0;
  // If true, a score is the fraction of answers that the model gets wrong. Otherwise it is the loss.
  bool counts_matches = false;

  Json to_json() const;
  static EsEvaluateJob from_json(const Json& json);
  BlobSet inputs() const { return BlobSet::of(model, rows); }
  bool operator==(const EsEvaluateJob&) const = default;

  static bool is_owner_only() { return false; }
  static ModelPartition partition() { return forward_only(); }
  static std::vector<InputLimit> extra_input_limits() { return {}; }
  static int64_t extra_memory_bytes() { return 0; }

  ExpectedOutput expected_output() const;
  static void check_blobs(const JobOutput& /*output*/) {}
  static ScreeningRule screening() { return no_screening; }
  Fingerprint fingerprint(const JobOutput& output, uint64_t secret) const;
  static double cosine(const Fingerprint& /*claimed*/, const Fingerprint& /*replayed*/) { return 1; }
  Comparison compare(const Fingerprint& claimed, const Fingerprint& replayed, MeasuredCosines cosines) const;
};

}  // namespace lullwork
