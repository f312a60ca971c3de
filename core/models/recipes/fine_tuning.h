// The recipe that improves a pretrained model, worked out from the model and the data.
#pragma once

#include "core/models/recipes/recipe.h"
#include "core/tensors/files/stored_tensor.h"

namespace lullwork {

struct FineTuningFacts {
  // One pass over the training data.
  int64_t data_tokens = 0;
  // That nearly every conversation fits. Zero if there are none.
  int64_t conversation_tokens = 0;
  // See matrix_deviation().
  double deviation = 0.02;
  // Besides any conversations.
  bool has_text = false;
  // Of a model that Lullwork trained from scratch, which goes on as it began.
  std::string preset;
  // The models that are joined, where the method joins any.
  int64_t parents = 0;
};

constexpr int64_t default_lora_rank = 16;

// The root mean square of the matrices inside the layers. Models differ tenfold in it, and so must their rates.
double matrix_deviation(const StoredTensors& tensors);

int64_t fine_tuning_context(const ModelShape& model, const FineTuningFacts& facts);
int64_t fine_tuning_tokens(const FineTuningFacts& facts);
Recipe fine_tuning_recipe(const ModelShape& model, const FineTuningFacts& facts, int64_t tokens, int64_t volunteers);

}  // namespace lullwork
