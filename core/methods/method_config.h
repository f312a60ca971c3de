// Holds what every method is given to work with: the model, the recipe, the budget and the prepared data.
#pragma once

#include <functional>

#include "core/jobs/cluster.h"
#include "core/models/recipes/recipe.h"

namespace lullwork {

// Says how to generate the text that shows what the model has learnt. The defaults suit a model that reads bytes.
struct SampleConfig {
  std::vector<uint32_t> prompt = {'\n'};
  std::vector<uint32_t> stop;
  int64_t max_tokens = 200;
  // Turns the tokens that the model wrote into the text to show.
  std::function<std::string(const std::vector<uint32_t>& ids)> decode = [](const std::vector<uint32_t>& ids) {
    return std::string(ids.begin(), ids.end());
  };
};

struct Parent {
  std::string name;
  Hash weights;
};

// Lists the models that are merged.
struct Parentage {
  // A base without a name is the parents' average.
  Parent base;
  std::vector<Parent> parents;
  int64_t layers = 0;
};

// A method that answers prompts needs these facts. Its training and held-out rows are then ranges of prompts.
struct PromptConfig {
  // This maps each shard of prompts to the blob of its records, which only the server reads.
  std::map<Hash, Hash> records;
  double mean_tokens = 0;
  bool has_reward = false;
  // This share of each unit's rollouts is verified.
  double verified_share = 0;
  double uplink_mbit = 20;
  // The plan expects this many rounds.
  int64_t expected_rounds = 1;
};

constexpr double usual_preference_beta = 0.1;

struct NamedRows {
  std::string name;
  Rows rows;
};

// A method is given its config once, when it is made. The config is not part of the method's stored state.
struct MethodConfig {
  ModelShape model;
  Recipe recipe;
  int64_t tokens = 0;
  int64_t volunteers = 0;
  int64_t seed = 0;
  Hash first_weights;
  // Both sets of rows are shuffled already.
  Rows training;
  Rows held_out;
  // These frozen weights lie under the ones that are trained.
  std::vector<Hash> base;
  SampleConfig sample;
  // If true, each update is tried on held-out rows before it is published.
  bool tries_updates = false;

  // The last three are empty unless the method's Preparation asks for them.
  Clustering clustering;
  Parentage parentage;
  // These are the first weights, cut into stages by stage_snapshots().
  std::vector<Hash> first_parts;
  // The recipe's linear steps need this blob. It is absent if the recipe takes none.
  std::optional<Hash> token_counts;
  PromptConfig prompts = {};
  // If the data has several sources, these are the held-out rows of each.
  std::vector<NamedRows> held_out_sources = {};
  // Above zero, the rows hold preference pairs, which are trained on and measured by DPO with this beta.
  double preference_beta = 0;

  int64_t step_tokens() const { return recipe.rows_per_step * model.context; }
};

}  // namespace lullwork
