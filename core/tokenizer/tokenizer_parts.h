// Defines the immutable state that copies of a Tokenizer share.
#pragma once

#include "core/tokenizer/chat/chat_template.h"
#include "core/tokenizer/token_encoder.h"
#include "core/tokenizer/tokenizer.h"

namespace lullwork {

struct Tokenizer::Parts {
  TokenizerDefinition definition;
  TokenEncoder encoder;
  std::optional<uint32_t> start;
  std::optional<uint32_t> end;
  std::vector<uint32_t> stops;
  ChatTemplate chat;
  // Some models have a second template, for conversations with tools.
  std::optional<ChatTemplate> tool_chat;
  // These hold tokenizer.json as it was read, and tokenizer_config.json as it will be saved.
  std::string file_text;
  std::string config_text;

  const ChatTemplate& chat_for(const Conversation& messages) const {
    return tool_chat && !messages.tools.empty() ? *tool_chat : chat;
  }
};

}  // namespace lullwork
