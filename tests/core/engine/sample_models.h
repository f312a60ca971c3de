// Makes small models of every family at awkward sizes, with rows for them, so that two devices can be compared.
#pragma once

#include "core/engine/engine.h"
#include "core/tensors/files/rollouts.h"

namespace lullwork {

// No size is a whole number of tiles, and most are no whole number of vectors.
constexpr ModelShape awkward_llama{.vocabulary = 131,
                                   .context = 37,
                                   .layers = 2,
                                   .width = 45,
                                   .heads = 6,
                                   .feed_forward = 70,
                                   .stated_key_value_heads = 2,
                                   .stated_head_width = 10,
                                   .separate_documents = true};

// Returns a shape of each family and two with adapters, by names such as "gpt2" and "qwen2 with QLoRA".
std::map<std::string, ModelShape> awkward_shapes();

class SampleModel {
 public:
  // Every weight is random, including the biases and the adapter. The rows hold several documents each.
  explicit SampleModel(const ModelShape& shape, int64_t row_count = 3);

  JobOutput run(const Device& device, const Job& job) const;
  JobOutput inspect(const Device& device) const { return run(device, InspectJob{model, rows}); }

  // Adds random prompts of 1 to 20 tokens, and returns a job that answers them. A tenth of all ids end an answer.
  RolloutJob rollout_job(int64_t prompts, int64_t samples);
  // Returns the job's groups together with their prompts.
  std::vector<RolloutGroup> generate(const Device& device, const RolloutJob& job) const;
  // Replaces the rollouts that were stored before.
  RolloutSet store(const std::vector<RolloutGroup>& groups);
  RolloutDeviation deviation(const Device& device, const RolloutJob& job, const std::vector<RolloutGroup>& groups);

  ModelRef model;
  Rows rows;
  // The blobs have plain names in place of real hashes.
  std::map<std::string, std::string> blobs;
};

std::vector<std::vector<uint32_t>> ids_in(const std::vector<RolloutGroup>& groups);

// Returns the largest error of any one tensor of a safetensors blob, relative to that tensor's norm.
double difference_in(const std::string& blob, const JobOutput& found, const JobOutput& expected);

}  // namespace lullwork
