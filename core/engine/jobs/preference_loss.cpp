#include "core/engine/jobs/preference_loss.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace lullwork {

std::vector<int64_t> scored_document_lengths(Batch batch, const ModelShape& shape) {
  std::vector<int64_t> lengths;
  bool is_counted = false;
  for (int64_t i = 0; i < std::ssize(batch); ++i) {
    const bool starts_row = i % (shape.context + 1) == 0;
    if (starts_row || batch[i].starts_document) is_counted = false;
    if (starts_row || !batch[i].scored) continue;
    if (!is_counted) lengths.push_back(0);
    is_counted = true;
    ++lengths.back();
  }
  return lengths;
}

std::vector<double> document_losses(const std::vector<float>& token_losses, const std::vector<int64_t>& lengths) {
  std::vector<double> sums;
  auto next = token_losses.begin();
  for (const int64_t length : lengths) {
    sums.push_back(std::accumulate(next, next + length, 0.0));
    next += length;
  }
  return sums;
}

PreferenceBatch::PreferenceBatch(DeviceModel& model, Batch batch, const ModelShape& shape, double beta,
                                 const std::function<void()>& between_micro_batches)
    : beta_(beta), lengths_(scored_document_lengths(batch, shape)) {
  if (lengths_.size() % 2 != 0) fail("The rows do not hold pairs of a chosen and a rejected answer.");
  const std::vector<double> reference =
      document_losses(model.base_token_losses(batch, between_micro_batches), lengths_);
  const std::vector<double> policy = document_losses(model.token_losses(batch, between_micro_batches), lengths_);
  for (size_t chosen = 0; chosen < lengths_.size(); chosen += 2)
    margins_.push_back(beta * ((reference[chosen] - policy[chosen]) - (reference[chosen + 1] - policy[chosen + 1])));
}

double PreferenceBatch::summed_loss() const {
  double sum = 0;
  for (const double margin : margins_) sum += std::max(0.0, -margin) + std::log1p(std::exp(-std::abs(margin)));
  return sum;
}

LossWeights PreferenceBatch::loss_weights() const {
  const double pairs = std::max(1.0, static_cast<double>(margins_.size()));
  const double targets_per_pair = static_cast<double>(std::reduce(lengths_.begin(), lengths_.end())) / pairs;
  std::vector<float> weights;
  for (size_t i = 0; i < lengths_.size(); ++i) {
    const double pull = targets_per_pair * beta_ / (1 + std::exp(margins_[i / 2]));
    weights.resize(weights.size() + lengths_[i], static_cast<float>(i % 2 == 0 ? pull : -pull));
  }
  return {.of_target = [weights](int64_t target, float /*loss*/) { return weights[target]; },
          .objective = static_cast<float>(summed_loss() / pairs)};
}

}  // namespace lullwork
