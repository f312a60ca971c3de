// This function lets a model answer the next message of a chat. Nothing of the chat leaves this PC, or is stored.
#pragma once

#include "core/owner/chat/chat_request.h"
#include "core/owner/models/model_runner.h"

namespace lullwork {

// `on_text` gets the whole answer so far, as valid UTF-8 without control characters, each time that it grows. A model
// that does not converse continues the text instead. The oldest turns are left out if the context has no room for them.
// A model that does not fit into the GPU's memory runs on the CPU. A message that is too long is a UsageError.
std::string answer_in_chat(ModelRunner& runner, const ChatRequest& request,
                           const std::function<void(const std::string& text)>& on_text, const std::stop_token& stop);

}  // namespace lullwork
