// An EvaluateJob measures a model on rows. It produces the scores "loss", in nats a token, and "tokens". A mixture of
// experts also produces "least_load", the smallest fraction of a layer's choices that any of its experts received.
#pragma once

#include "core/jobs/job_kind.h"

namespace lullwork {

struct EvaluateJob {
  static constexpr const char* kind = "evaluate";
  static constexpr RunBy run_by = RunBy::anybody;
  static constexpr UnitPurpose purpose = UnitPurpose::scoring;
  static constexpr bool reserves_next_weights = false;

  ModelRef model;
  Rows rows;
  // This delta is subtracted from the weights first, which gives the model that the delta's unit ended with.
  std::optional<Hash> subtracted_delta;
  // If true, the job also produces "exact_match", the fraction of answers whose every token is the likeliest one.
  bool counts_matches = false;
  // Above zero, the rows hold preference pairs as in a TrainJob. The loss is then DPO's, and the job also produces
  // "reward_margin" and "reward_accuracy".
  double preference_beta = 0;
  // If true, the job also produces the safetensors blob "losses", with the summed loss of each document that is scored.
  bool lists_losses = false;

  Json to_json() const;
  static EvaluateJob from_json(const Json& json);
  BlobSet inputs() const { return BlobSet::of(model, rows, subtracted_delta); }
  bool operator==(const EvaluateJob&) const = default;

  bool is_owner_only() const { return subtracted_delta || model.routing || lists_losses; }
  static ModelPartition partition() { return forward_only(); }
  static std::vector<InputLimit> extra_input_limits() { return {}; }
  static int64_t extra_memory_bytes() { return 0; }

  static ExpectedOutput expected_output() { return {.scores = {"loss", "tokens"}}; }
  static void check_blobs(const JobOutput& /*output*/) {}
  static ScreeningRule screening() { return no_screening; }
  static Fingerprint fingerprint(const JobOutput& output, uint64_t secret);
  static double cosine(const Fingerprint& /*claimed*/, const Fingerprint& /*replayed*/) { return 1; }
  static Comparison compare(const Fingerprint& claimed, const Fingerprint& replayed, MeasuredCosines cosines);
};

}  // namespace lullwork
