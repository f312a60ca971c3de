// Defines the immutable state that copies of a Tokenizer share.
#pragma once

#include "core/tokenizer/chat_template.h"
#include "core/tokenizer/token_encoder.h"

namespace lullwork {

struct Tokenizer::Parts {
  TokenizerDefinition definition;
  TokenEncoder encoder;
  std::optional<uint32_t> start;
  std::optional<uint32_t> end;
  std::vector<uint32_t> stops;
  ChatTemplate chat;
  // These hold tokenizer.json as it was read, and tokenizer_config.json as it will be saved.
  std::string file_text;
  std::string config_text;
};

}  // namespace lullwork
