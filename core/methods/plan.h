// What a method is given to work with.
#pragma once

#include <functional>

#include "core/jobs/cluster.h"
#include "core/models/recipe.h"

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
  std::string weights;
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

// What a project sets out to do. It is given to a method once, and is no part of its state.
struct Plan {
  ModelShape model;
  Recipe recipe;
  int64_t tokens = 0;
  int64_t volunteers = 0;
  int64_t seed = 0;
  std::string first_weights;
  // Both are shuffled already.
  Rows training;
  Rows held_out;
  // Frozen weights, under those that are trained.
  std::vector<std::string> base;
  SampleStyle sample;
  // Whether each update is tried on held-out rows before it is published.
  bool tries_updates = false;
  // For `experts`.
  Clustering clustering;
  Mixing mixing;
  // For `evolve`.
  Parentage parentage;
  SearchRules search;
};

}  // namespace lullwork
