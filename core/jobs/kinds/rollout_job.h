// A RolloutJob samples answers to prompts. It produces the blob "rollouts", which leaves the prompts themselves out.
#pragma once

#include "core/jobs/job_kind.h"

namespace lullwork {

constexpr int64_t max_samples = 1024;

// Returns the key of the noise with which one token is sampled. `position` counts the answer's earlier tokens.
uint64_t noise_key(int64_t seed, int64_t prompt_number, int64_t sample_index, int64_t position);

struct RolloutJob {
  static constexpr const char* kind = "rollout";
  static constexpr RunBy run_by = RunBy::anybody;
  static constexpr UnitPurpose purpose = UnitPurpose::generating;
  static constexpr bool reserves_next_weights = false;
  static inline const Rows rows = {};

  ModelRef model;
  // Each range names prompts in a shard of prompts. They get consecutive numbers, from `first_number` on.
  Rows prompts;
  int64_t first_number = 0;
  // Each prompt gets this many answers.
  int64_t samples = 1;
  int64_t max_tokens = 0;
  // A temperature of zero always takes the likeliest token.
  double temperature = 0;
  int64_t seed = 0;
  // Each of these tokens ends an answer, and is its last token.
  std::vector<uint32_t> stop;

  int64_t rollouts() const { return row_count(prompts) * samples; }

  Json to_json() const;
  static RolloutJob from_json(const Json& json);
  BlobSet inputs() const { return BlobSet::of(model, prompts); }
  bool operator==(const RolloutJob&) const = default;

  static bool is_owner_only() { return false; }
  static ModelPartition partition() { return forward_only(); }
  std::vector<InputLimit> extra_input_limits() const;
  int64_t extra_memory_bytes() const;
  ExpectedOutput expected_output() const;
  void check_blobs(const JobOutput& output) const;
  static ScreeningRule screening() { return no_screening; }
  // Rollouts are not replayed. A referee runs a VerifyJob on some of them, and `replayed` is that job's fingerprint.
  static Fingerprint fingerprint(const JobOutput& /*output*/, uint64_t /*secret*/) { return {}; }
  static double cosine(const Fingerprint& claimed, const Fingerprint& replayed);
  static Comparison compare(const Fingerprint& claimed, const Fingerprint& replayed, MeasuredCosines cosines);
};

}  // namespace lullwork
