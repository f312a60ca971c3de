// These functions find the texts that a chat template writes around the messages, by rendering probes.
#pragma once

#include "core/protocol/messages/model_offer.h"
#include "core/tokenizer/tokenizer.h"

namespace lullwork {

// A frame leaves out the start token, which whoever uses it adds. This function returns nothing unless the template
// writes the same text between any two messages of given roles.
std::optional<ChatFrame> exact_chat_frame(const Tokenizer& tokenizer);
// This one returns nothing only if the template does not write each message once, in order.
std::optional<ChatFrame> nearest_chat_frame(const Tokenizer& tokenizer);

// Returns false if the tokenizer has only the template that Lullwork gives to a model without one.
bool has_chat_template(const Tokenizer& tokenizer);

}  // namespace lullwork
