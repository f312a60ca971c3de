#include "core/engine/optimiser.h"

#include <ATen/ops/_foreach_mul.h>
#include <ATen/ops/_foreach_norm.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros_like.h>
#include <c10/core/GradMode.h>

#include <cmath>

namespace lullwork {
namespace {

// Bounds the scratch memory of one batch of matrices.
constexpr int64_t max_group_elements = 16 << 20;

std::vector<at::Tensor> gradients_of(const std::vector<at::Tensor>& weights) {
  std::vector<at::Tensor> gradients;
  gradients.reserve(weights.size());
  for (const at::Tensor& weight : weights) gradients.push_back(weight.grad());
  return gradients;
}

// Five Newton-Schulz steps drive every singular value of each (N, rows, columns) matrix towards 1.
at::Tensor orthogonalised(const at::Tensor& matrices, at::ScalarType compute_type) {
  const bool tall = matrices.size(1) > matrices.size(2);
  at::Tensor wide = matrices.div(matrices.norm(2, {1, 2}, /*keepdim=*/true).add(1e-7)).to(compute_type);
  if (tall) wide = wide.mT();
  for (int pass = 0; pass < 5; ++pass) {
    const at::Tensor gram = wide.bmm(wide.mT());
    wide = wide.baddbmm(gram.baddbmm(gram, gram, -4.7750, 2.0315), wide, 3.4445);
  }
  return tall ? wide.mT() : wide;
}

}  // namespace

Optimiser::Optimiser(const Parameters& trained, const OptimiserSettings& settings, at::ScalarType compute_type)
    : settings_(settings), compute_type_(compute_type) {
  const c10::NoGradGuard no_gradients;
  std::map<Shape, size_t> open_groups;
  for (const auto& [name, weight] : trained) {
    weights_.push_back(weight);
    if (!is_hidden_matrix(name, weight.dim())) {
      adam_slots_.push_back({weight, at::zeros_like(weight), at::zeros_like(weight)});
      continue;
    }
    const Shape shape = weight.sizes().vec();
    if (open_groups.try_emplace(shape, muon_groups_.size()).second) muon_groups_.emplace_back();
    std::vector<at::Tensor>& members = muon_groups_[open_groups[shape]].weights;
    members.push_back(weight);
    if (std::ssize(members) * weight.numel() >= max_group_elements) open_groups.erase(shape);
  }
  for (MuonGroup& group : muon_groups_) group.momentum = at::stack(group.weights).zero_();
}

void Optimiser::step(double rate_scale) {
  const c10::NoGradGuard no_gradients;
  ++steps_taken_;
  clip_gradients();
  for (MuonGroup& group : muon_groups_) step_muon(group, settings_.muon_rate * rate_scale);
  for (AdamSlot& slot : adam_slots_) step_adam(slot, settings_.adam_rate * rate_scale);
}

Parameters Optimiser::state() const {
  Parameters state;
  for (size_t at = 0; at < muon_groups_.size(); ++at) state["muon." + std::to_string(at)] = muon_groups_[at].momentum;
  for (size_t at = 0; at < adam_slots_.size(); ++at) {
    state["adam_mean." + std::to_string(at)] = adam_slots_[at].mean;
    state["adam_square." + std::to_string(at)] = adam_slots_[at].mean_square;
  }
  return state;
}

void Optimiser::clip_gradients() const {
  const std::vector<at::Tensor> gradients = gradients_of(weights_);
  const at::Tensor norm = at::stack(at::_foreach_norm(gradients)).norm();
  at::_foreach_mul_(gradients, norm.add(1e-6).reciprocal().mul(settings_.gradient_clip).clamp_max(1));
}

void Optimiser::step_muon(MuonGroup& group, double rate) const {
  const at::Tensor gradients = at::stack(gradients_of(group.weights));
  group.momentum.mul_(settings_.muon_momentum).add_(gradients);
  const at::Tensor directions = orthogonalised(gradients.add_(group.momentum, settings_.muon_momentum), compute_type_);
  const double aspect = static_cast<double>(directions.size(1)) / static_cast<double>(directions.size(2));
  for (int64_t at = 0; at < std::ssize(group.weights); ++at) {
    group.weights[at].mul_(1 - (rate * settings_.muon_decay));
    group.weights[at].add_(directions[at], -rate * std::sqrt(std::max(1.0, aspect)));
  }
}

void Optimiser::step_adam(AdamSlot& slot, double rate) const {
  const at::Tensor& gradient = slot.weight.grad();
  slot.mean.lerp_(gradient, 1 - settings_.adam_beta1);
  slot.mean_square.mul_(settings_.adam_beta2).addcmul_(gradient, gradient, 1 - settings_.adam_beta2);
  const double mean_bias = 1 - std::pow(settings_.adam_beta1, steps_taken_);
  const double square_bias = 1 - std::pow(settings_.adam_beta2, steps_taken_);
  // Norms are not decayed: their resting value is one, not zero.
  if (slot.weight.dim() > 1) slot.weight.mul_(1 - (rate * settings_.adam_decay));
  slot.weight.addcdiv_(slot.mean, slot.mean_square.div(square_bias).sqrt_().add_(1e-8), -rate / mean_bias);
}

}  // namespace lullwork
