// A TrainJob takes local steps from the given weights with fresh optimisers. It produces the blob "delta" and the
// score "loss". The score "gradient_norm" is that of the last step before clipping, and may be absent.
#pragma once

#include "core/jobs/job_kind.h"
#include "core/jobs/optimiser_settings.h"

namespace lullwork {

struct TrainJob {
  static constexpr const char* kind = "train";
  static constexpr RunBy run_by = RunBy::anybody;
  static constexpr UnitPurpose purpose = UnitPurpose::training;
  static constexpr bool reserves_next_weights = true;

  ModelRef model;
  // A tensor is trained if its name starts with one of these prefixes. The empty prefix matches every tensor.
  std::vector<std::string> trainable = {""};
  // The rows are shuffled by the seed, and then divided evenly among the steps.
  Rows rows;
  int64_t seed = 0;
  // Each step has one scale, which multiplies both learning rates.
  std::vector<double> rate_scales;
  OptimiserSettings optimiser;
  // If the job is trained in separate parts, as split_job.h describes, this holds each part's rows a step.
  // Otherwise it is empty.
  std::vector<int64_t> split;
  // The delta has 1 or 2 bits a weight.
  int64_t delta_bits = 2;
  // Linear steps need this blob, which token_counts.h describes.
  std::optional<Hash> token_counts;
  // Above zero, the rows hold preference pairs, and the loss is DPO's with this beta. A pair is two documents in one
  // row: the conversation with the chosen answer, and then the one with the rejected answer.
  double preference_beta = 0;

  int64_t steps() const { return std::ssize(rate_scales); }
  Layout trained_layout() const { return lullwork::trained_layout(model.shape, partition()); }

  Json to_json() const;
  static TrainJob from_json(const Json& json);
  BlobSet inputs() const { return BlobSet::of(model, rows, token_counts); }
  bool operator==(const TrainJob&) const = default;

  static bool is_owner_only() { return false; }
  ModelPartition partition() const { return {trainable}; }
  std::vector<InputLimit> extra_input_limits() const;
  static int64_t extra_memory_bytes() { return 0; }

  ExpectedOutput expected_output() const;
  void check_blobs(const JobOutput& output) const;
  ScreeningRule screening() const;
  static Fingerprint fingerprint(const JobOutput& output, uint64_t secret);
  static double cosine(const Fingerprint& claimed, const Fingerprint& replayed);
  Comparison compare(const Fingerprint& claimed, const Fingerprint& replayed, MeasuredCosines cosines) const;
};

}  // namespace lullwork
