// A PassJob takes rows through a range of layers, and is given the weights of only those layers. A forward pass
// produces the blob "activations". A backward pass produces "gradient", and also "input_gradient" unless the range
// starts at the first layer. The range that ends the model always runs backward, and also produces the score "loss".
// Gradients are those of the summed loss, and all blobs are packed tensors.
#pragma once

#include "core/jobs/job_kind.h"

namespace lullwork {

struct PassJob {
  static constexpr const char* kind = "pass";
  static constexpr RunBy run_by = RunBy::anybody;
  static constexpr UnitPurpose purpose = UnitPurpose::training;
  static constexpr bool reserves_next_weights = false;

  ModelRef model;
  Rows rows;
  bool backward = true;
  // The blobs are packed at 8 or 32 bits.
  int64_t bits = 32;
  // The previous range's forward pass produced the activations, and the next range's backward pass the gradient.
  std::optional<Hash> activations;
  std::optional<Hash> output_gradient;

  bool is_last() const { return model.end_layer == model.shape.layers; }
  // Activations and their gradients both have the layout of the residual stream, which is (tokens, width).
  Layout stream_layout() const { return {{"stream", {row_count(rows) * model.shape.context, model.shape.width}}}; }
  // Maps the name of each blob that the job produces to its layout.
  std::map<std::string, Layout> output_layouts() const;

  Json to_json() const;
  static PassJob from_json(const Json& json);
  BlobSet inputs() const { return BlobSet::of(model, rows, activations, output_gradient); }
  bool operator==(const PassJob&) const = default;

  static bool is_owner_only() { return false; }
  ModelPartition partition() const;
  std::vector<InputLimit> extra_input_limits() const;
  int64_t extra_memory_bytes() const;

  ExpectedOutput expected_output() const;
  void check_blobs(const JobOutput& output) const;
  ScreeningRule screening() const;
  Fingerprint fingerprint(const JobOutput& output, uint64_t secret) const;
  static double cosine(const Fingerprint& claimed, const Fingerprint& replayed);
  static Comparison compare(const Fingerprint& claimed, const Fingerprint& replayed, MeasuredCosines cosines);
};

}  // namespace lullwork
