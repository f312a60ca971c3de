// Works out the recipe for fine-tuning a pretrained model from the model and the data.
#pragma once

#include "core/models/recipes/recipe.h"
#include "core/tensors/files/stored_tensor.h"

namespace lullwork {

// Describes the data of a method that answers prompts.
struct PromptFacts {
  // This many prompts are to be answered, and this many others are held out.
  int64_t count = 0;
  int64_t held_out = 0;
  double mean_tokens = 0;
  // Nearly every prompt fits into this many tokens, and nearly every reference answer into this many.
  int64_t long_tokens = 1;
  int64_t reference_tokens = 0;
  // These rules suit the reference answers.
  std::string reward_rules = "none";
};

struct FineTuningFacts {
  // One pass over the training data has this many tokens.
  int64_t data_tokens = 0;
  // Nearly every conversation fits into this many tokens. It is zero if the data has no conversations.
  int64_t conversation_tokens = 0;
  // This is the model's matrix_deviation().
  double deviation = 0.02;
  // True if the data has plain text besides any conversations.
  bool has_text = false;
  // This names the preset if Lullwork trained the model from scratch. Training then goes on with that preset's recipe.
  std::string preset;
  // This counts the models that are joined, if the method joins any.
  int64_t parents = 0;
  PromptFacts prompts = {};
};

constexpr int64_t default_lora_rank = 16;
// The batch is chosen to give this many optimiser steps.
constexpr int64_t fine_tuning_steps = 200;

// Returns the root mean square of the matrices inside the layers. Models differ tenfold in it, and so must their
// learning rates.
double matrix_deviation(const StoredTensors& tensors);

int64_t fine_tuning_context(const ModelShape& model, const FineTuningFacts& facts);
int64_t fine_tuning_tokens(const FineTuningFacts& facts);
Recipe fine_tuning_recipe(const ModelShape& model, const FineTuningFacts& facts, int64_t tokens, int64_t volunteers);

// Rounds a number that goes into project.toml, which people read.
double with_two_digits(double value);

}  // namespace lullwork
