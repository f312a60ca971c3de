// CMA-ES, with the settings of Hansen's tutorial (arXiv 1604.00772). It minimises, from the origin with steps of 1.
#pragma once

#include <cstdint>
#include <vector>

namespace lullwork {

using Genes = std::vector<double>;

struct Cma {
  Genes mean;
  double step = 1;
  // (n, n)
  std::vector<double> covariance;
  // Where the mean has been going, for the covariance and for the step.
  Genes covariance_path;
  Genes step_path;
  int64_t generation = 0;
};

Cma fresh_cma(int64_t genes);
int64_t usual_population(int64_t genes);

std::vector<Genes> draw_candidates(const Cma& cma, int64_t count, uint64_t seed);
// Takes two or more of its candidates, the best first.
void learn_from(Cma& cma, const std::vector<Genes>& ranked);

}  // namespace lullwork
