// Turns a candidate's genes into a merge. Genes of zero give the parents' uniform average, with its layers in order.
#pragma once

#include "core/base/enum_names.h"
#include "core/methods/evolve/cma.h"
#include "core/methods/method_config.h"

namespace lullwork {

// A random search is a control experiment. It keeps drawing candidates as CMA-ES does in its first generation.
enum class SearchAlgorithm : uint8_t { cma, random };
constexpr auto enum_names(SearchAlgorithm /*tag*/) { return std::array{"cma", "random"}; }

// The settings in evolve.cpp explain each member.
struct EvolveOptions {
  int64_t parents = 0;
  MergeMethod merge = MergeMethod::task_arithmetic;
  SearchAlgorithm algorithm = SearchAlgorithm::cma;
  int64_t groups = 1;
  int64_t stack = 0;
  int64_t population = 2;
  int64_t rows = 1;
};

// The covariance is stored with every event, and its size is the square of the number of genes.
constexpr int64_t max_genes = 256;

int64_t gene_count(const EvolveOptions& options);

Blend blend_of(const Parentage& parentage, const EvolveOptions& options, int64_t seed, const Genes& genes);

}  // namespace lullwork
