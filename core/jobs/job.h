// What a trainer can be asked to do. A job is a pure function of the blobs that it names by hash.
#pragma once

#include <optional>
#include <variant>

#include "core/architecture/composition.h"
#include "core/architecture/model_partition.h"
#include "core/tensors/updates/noise.h"

namespace lullwork {

// A model with its weights. The tensors of `weights` lie over those of the frozen `base`.
struct ModelRef {
  ModelShape shape;
  Hash weights;
  // Safetensors files as the hub serves them, or one that Lullwork has quantised.
  std::vector<Hash> base;
  // The blocks that run: from the first, up to but not including the end.
  int64_t first_layer = 0;
  int64_t end_layer = 0;
  std::optional<Blend> blend;
  // Only for the owner's own evaluating and generating.
  std::optional<Routing> routing;

  bool operator==(const ModelRef&) const = default;
};

ModelRef whole_model(const ModelShape& shape, Hash weights, std::vector<Hash> base = {});

struct RowRange {
  Hash shard;
  int64_t first = 0;
  int64_t count = 0;

  bool operator==(const RowRange&) const = default;
};
using Rows = std::vector<RowRange>;

int64_t row_count(const Rows& rows);
// Appends `count` rows from position `first` of `all`, which starts over at its end.
void append_rows(Rows& rows, const Rows& all, int64_t first, int64_t count);
// Each once, in order.
std::vector<Hash> shards_of(const Rows& rows);

struct OptimiserSettings {
  double muon_rate = 0.02;
  double muon_momentum = 0.9;
  double muon_decay = 0.01;
  double adam_rate = 6e-3;
  double adam_beta1 = 0.9;
  double adam_beta2 = 0.95;
  double adam_decay = 0.1;
  double gradient_clip = 1;

  bool operator==(const OptimiserSettings&) const = default;
};

// Trains with fresh optimisers. Gives the blob "delta" and the score "loss".
struct TrainJob {
  static constexpr const char* kind = "train";
  ModelRef model;
  // Beginnings of the names of the tensors to train. "" matches all.
  std::vector<std::string> trainable = {""};
  // Shuffled by the seed, then dealt evenly to the steps.
  Rows rows;
  int64_t seed = 0;
  // One for each step: it multiplies both learning rates.
  std::vector<double> rate_scales;
  OptimiserSettings optimiser;
  // The rows a step of each of several parts that are trained apart: see split_job.h. Empty for one.
  std::vector<int64_t> split;

  int64_t steps() const { return std::ssize(rate_scales); }
  Layout trained_layout() const { return lullwork::trained_layout(model.shape, ModelPartition{trainable}); }
  bool operator==(const TrainJob&) const = default;
};

// Gives the scores "loss" (nats a token) and "tokens". A mixture also gives "least_load": the smallest share
// of a layer's choices that any of its experts got.
struct EvaluateJob {
  static constexpr const char* kind = "evaluate";
  ModelRef model;
  Rows rows;
  // Taken from the weights first, which gives the model that its unit ended with.
  std::optional<Hash> less_delta;
  // Also gives "exact_match": the share of answers whose every token is the likeliest.
  bool counts_matches = false;

  bool operator==(const EvaluateJob&) const = default;
};

// Takes rows through a range of layers, whose weights alone it is given. Gradients are of the summed loss, and all
// blobs are packed. Forward, it gives "activations". Backward, it gives "gradient", and "input_gradient" unless the
// range begins the model. The range that ends the model always runs backward, and gives the score "loss".
struct PassJob {
  static constexpr const char* kind = "pass";
  ModelRef model;
  Rows rows;
  bool backward = true;
  int64_t bits = 32;
  // What the range before gave going forward, and the range after going backward.
  std::optional<Hash> activations;
  std::optional<Hash> output_gradient;

  bool is_last() const { return model.end_layer == model.shape.layers; }
  Layout stream_layout() const { return {{"stream", {row_count(rows) * model.shape.context, model.shape.width}}}; }
  std::map<std::string, Layout> output_layouts() const;
  bool operator==(const PassJob&) const = default;
};

constexpr int64_t max_probed_pairs = 12;

// Scores the model with each pair's noise added and then taken away. Gives the scores "0", "1" and so on, two for each
// pair: the loss, or the share of answers that are missed.
struct EsEvaluateJob {
  static constexpr const char* kind = "probe";
  ModelRef model;
  Rows rows;
  int64_t seed = 0;
  std::vector<int64_t> pairs;
  double sigma = 0;
  bool counts_matches = false;

  bool operator==(const EsEvaluateJob&) const = default;
};

// Gives the blobs "update", which holds the nudge, and "weights".
struct EsUpdateJob {
  static constexpr const char* kind = "nudge";
  Hash weights;
  EsUpdate nudge;

  bool operator==(const EsUpdateJob&) const = default;
};

struct ScaledGradient {
  Hash blob;
  double scale = 1;

  bool operator==(const ScaledGradient&) const = default;
};

// Takes one step of the optimisers on a sum of packed gradients. Gives "weights" for each part, as part_name() numbers
// them, and "momentum" and "squares". With `codes_updates`, it also gives "residual", and an "update" for each part.
struct StepJob {
  static constexpr const char* kind = "step";
  ModelShape shape;
  // Snapshots that together hold each trained tensor once.
  std::vector<Hash> parts;
  // Zeros when absent.
  std::optional<Hash> momentum_blob;
  std::optional<Hash> squares_blob;
  std::optional<Hash> residual_blob;
  std::vector<ScaledGradient> gradients;
  // That the gradients come from. Their scored tokens divide the sum.
  Rows rows;
  // From 1.
  int64_t number = 1;
  double rate_scale = 1;
  OptimiserSettings optimiser;
  bool codes_updates = false;

  bool operator==(const StepJob&) const = default;
};

constexpr int64_t max_stages = 64;

// "weights", "weights.1", "weights.2" and so on.
std::string part_name(std::string_view first, int64_t part);

struct WeightedDelta {
  Hash blob;
  int64_t tokens = 0;
  // Below 1 for one that is larger than it may be.
  double scale = 1;

  bool operator==(const WeightedDelta&) const = default;
};

// Averages deltas by tokens and takes the outer step. Gives the blobs "update", "weights", "momentum" and "residual".
struct AggregateJob {
  static constexpr const char* kind = "fold";
  Hash weights;
  // Zeros when absent.
  std::optional<Hash> momentum_blob;
  std::optional<Hash> residual_blob;
  std::vector<WeightedDelta> deltas;
  double rate = 0;
  double momentum = 0;
  // Without it, the last two blobs are not made.
  bool keeps_state = true;

  bool operator==(const AggregateJob&) const = default;
};

// Gives a model's tensors, as its blend makes them, as the blob "weights".
struct MergeJob {
  static constexpr const char* kind = "merge";
  ModelRef model;

  bool operator==(const MergeJob&) const = default;
};

// Continues a prompt. Gives ids. With a routing, its scores are the weights of the prompt's experts, by their index.
struct GenerateJob {
  static constexpr const char* kind = "generate";
  ModelRef model;
  std::vector<uint32_t> prompt;
  int64_t max_tokens = 0;
  // Zero always takes the likeliest token.
  double temperature = 0;
  int64_t seed = 0;
  // Each of these ends the text, and is no part of it.
  std::vector<uint32_t> stop;

  bool operator==(const GenerateJob&) const = default;
};

// Gives the score "loss" and the safetensors blobs "logits" and "gradients", to compare with another implementation.
struct InspectJob {
  static constexpr const char* kind = "inspect";
  ModelRef model;
  Rows rows;

  bool operator==(const InspectJob&) const = default;
};

// Times training steps on made-up weights and rows. Gives the scores "tokens_per_second", as if of all the layers,
// "peak_gpu_bytes", and "held_bytes": those of the weights, the gradients and the optimisers.
struct MeasureJob {
  static constexpr const char* kind = "measure";
  ModelShape shape;
  double seconds = 0.2;
  ModelPartition share;

  bool operator==(const MeasureJob&) const = default;
};

// Trains as one process would: on the rows in their order, with optimisers that last, and with nothing coded.
// Gives the blob "weights", and the scores of an evaluation on the held-out rows.
struct BaselineJob {
  static constexpr const char* kind = "baseline";
  ModelRef model;
  Rows rows;
  Rows held_out;
  std::vector<double> rate_scales;
  OptimiserSettings optimiser;

  bool operator==(const BaselineJob&) const = default;
};

using Job = std::variant<TrainJob, EvaluateJob, AggregateJob, MergeJob, GenerateJob, InspectJob, MeasureJob,
                         BaselineJob, PassJob, StepJob, EsEvaluateJob, EsUpdateJob>;

constexpr int64_t max_baseline_steps = 1'000'000;
constexpr int64_t max_generated_tokens = 100'000;

// Of a job for volunteers.
ModelPartition partition_of(const Job& job);

// The hashes of the blobs that a job reads, each once.
std::vector<Hash> input_blobs(const Job& job);

}  // namespace lullwork
