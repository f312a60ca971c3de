// Computes the loss of Direct Preference Optimisation (arXiv 2305.18290). The reference is the model without its
// adapter.
#pragma once

#include "core/engine/model/device_model.h"

namespace lullwork {

// Returns how many scored targets each document of the batch has, and leaves out the documents that have none.
std::vector<int64_t> scored_document_lengths(Batch batch, const ModelShape& shape);
// Sums the targets' losses within each of those documents.
std::vector<double> document_losses(const std::vector<float>& token_losses, const std::vector<int64_t>& lengths);

class PreferenceBatch {
 public:
  // Runs the batch forward, with and without the adapter. Throws an Error if an answer lacks its counterpart.
  PreferenceBatch(DeviceModel& model, Batch batch, const ModelShape& shape, double beta,
                  const std::function<void()>& between_micro_batches = {});

  // A pair's margin is beta times how much more the adapter has raised the chosen answer's log-probability than the
  // rejected one's. Its loss is -log(sigmoid(margin)).
  const std::vector<double>& margins() const { return margins_; }
  double summed_loss() const;
  // With these weights, the gradient of the targets' mean cross-entropy is that of the pairs' mean loss.
  LossWeights loss_weights() const;

 private:
  double beta_;
  std::vector<int64_t> lengths_;
  std::vector<double> margins_;
};

}  // namespace lullwork
