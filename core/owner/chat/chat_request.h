// A ChatRequest holds a chat so far, its next message, and how the model is to answer.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace lullwork {

struct ChatTurn {
  std::string message;
  std::string answer;
};

struct ChatSettings {
  std::string system_prompt;
  double temperature = 0.7;
  double top_p = 0.9;
  int64_t max_tokens = 300;
};

struct ChatRequest {
  ChatSettings settings;
  std::vector<ChatTurn> earlier;
  std::string message;
  int64_t seed = 0;
  // If true, the model answers as it was before the training.
  bool asks_first_model = false;
};

}  // namespace lullwork
