// Implements CMA-ES with the settings of Hansen's tutorial (arXiv 1604.00772). It minimises, and starts at the origin
// with a step size of 1.
#pragma once

#include <cstdint>
#include <vector>

#include "core/methods/common/state_json.h"

namespace lullwork {

using Genes = std::vector<double>;

struct Cma {
  Genes mean;
  double step = 1;
  // The matrix has the shape (genes, genes).
  std::vector<double> covariance;
  // These evolution paths record where the mean has been moving. They adapt the covariance and the step size.
  Genes covariance_path;
  Genes step_path;
  int64_t generation = 0;

  static auto stored_keys() {
    return std::tuple(stored_as("mean", &Cma::mean), stored_as("step", &Cma::step),
                      stored_as("covariance", &Cma::covariance), stored_as("covariance_path", &Cma::covariance_path),
                      stored_as("step_path", &Cma::step_path), stored_as("generation", &Cma::generation));
  }
};

Cma fresh_cma(int64_t genes);
int64_t default_population(int64_t genes);

std::vector<Genes> draw_candidates(const Cma& cma, int64_t count, uint64_t seed);
// Updates the distribution from two or more of its candidates, which are ranked with the best first.
void learn_from(Cma& cma, const std::vector<Genes>& ranked);

}  // namespace lullwork
