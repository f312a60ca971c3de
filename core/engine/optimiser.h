// Muon for the hidden matrices and AdamW for the rest, with no wait for the device inside a step.
#pragma once

#include "core/engine/decoder.h"

namespace lullwork {

class Optimiser {
 public:
  Optimiser(const Parameters& trained, const OptimiserSettings& settings, at::ScalarType compute_type);

  // Clips the parameters' gradients together, then steps.
  void step(double rate_scale);

  // The tensors themselves, so writing to them restores the state.
  Parameters state() const;
  void set_steps_taken(int64_t steps) { steps_taken_ = steps; }

 private:
  // Matrices of one shape, orthogonalised in one batch.
  struct MuonGroup {
    std::vector<at::Tensor> weights;
    at::Tensor momentum;  // (N, rows, columns)
  };
  struct AdamSlot {
    at::Tensor weight;
    at::Tensor mean;
    at::Tensor mean_square;
  };

  void clip_gradients() const;
  void step_muon(MuonGroup& group, double rate) const;
  void step_adam(AdamSlot& slot, double rate) const;

  OptimiserSettings settings_;
  at::ScalarType compute_type_;
  std::vector<at::Tensor> weights_;
  std::vector<MuonGroup> muon_groups_;
  std::vector<AdamSlot> adam_slots_;
  int64_t steps_taken_ = 0;
};

}  // namespace lullwork
