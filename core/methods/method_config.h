// What a method is given to work with.
#pragma once

#include <functional>

#include "core/jobs/cluster.h"
#include "core/models/recipes/recipe.h"

namespace lullwork {

// How to make the text that shows what the model has learnt. The defaults suit a model that reads bytes.
struct SampleStyle {
  std::vector<uint32_t> prompt = {'\n'};
  std::vector<uint32_t> stop;
  int64_t max_tokens = 200;
  // Gives the text to show for what the model wrote.
  std::function<std::string(const std::vector<uint32_t>& ids)> decode = [](const std::vector<uint32_t>& ids) {
    return std::string(ids.begin(), ids.end());
  };
};

struct Parent {
  std::string name;
  Hash weights;
};

// The models that a search merges.
struct Parentage {
  // Without a name, it is the parents' average.
  Parent base;
  std::vector<Parent> parents;
  int64_t layers = 0;
};

struct SearchRules {
  int64_t parents = 0;
  // A MergeMethod's name.
  std::string merge = "task_arithmetic";
  // "cma" or "random".
  std::string search = "cma";
  int64_t groups = 1;
  // The layers of the stack, or zero to search no stack.
  int64_t stack = 0;
  int64_t population = 2;
  // On which each candidate is scored.
  int64_t rows = 1;
};

struct SplitRules {
  // For `slices`.
  int64_t parts = 4;
  // For `async`: the most updates that a delta may have missed, and the share of a round's tokens that makes an update.
  int64_t staleness = 8;
  double buffer = 0.3;
  // For `sync` and `pipeline`: of gradients and activations on their way.
  int64_t bits = 32;
  // For `pipeline`.
  int64_t stages = 1;
  int64_t micro_batches = 1;
};

struct NoiseRules {
  // In a round.
  int64_t pairs = 32;
  // On which each is scored.
  int64_t rows = 4;
  double sigma = 0.01;
  double rate = 0.03;
  // "loss" or "exact_match".
  std::string score = "loss";
  // "none" or "shuffled".
  std::string control = "none";
};

// What a project sets out to do. It is given to a method once, and is no part of its state.
struct MethodConfig {
  ModelShape model;
  // Of one step a round, for `sync`, `es` and `pipeline`.
  Recipe recipe;
  int64_t tokens = 0;
  int64_t volunteers = 0;
  int64_t seed = 0;
  Hash first_weights;
  // Both are shuffled already.
  Rows training;
  Rows held_out;
  // Frozen weights, under those that are trained.
  std::vector<Hash> base;
  SampleStyle sample;
  // Whether each update is tried on held-out rows before it is published.
  bool tries_updates = false;
  // For `experts`.
  Clustering clustering;
  Mixing mixing;
  // For `evolve`.
  Parentage parentage;
  SearchRules search;
  SplitRules split;
  // For `es`.
  NoiseRules noise;
  // For `pipeline`: the first weights, as stage_snapshots() cuts them.
  std::vector<Hash> first_parts;
};

}  // namespace lullwork
