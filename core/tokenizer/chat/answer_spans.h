// Finds the parts of a rendered conversation that the model is to learn: each answer, with its reasoning, its tool
// calls and the token that ends it.
#pragma once

#include <functional>

#include "core/tokenizer/chat/chat_variables.h"

namespace lullwork::chat {

struct Span {
  size_t start = 0;
  size_t end = 0;
};

// Returns the template's own text after the last byte of any message.
std::string_view trailing_markup(const jinja::TaggedText& text);

// Returns the {% generation %} blocks, but for those of answers that are not scored.
std::vector<Span> generation_spans(const jinja::TaggedText& text, const Conversation& conversation);

// Serves a template that marks no blocks. An answer begins where its prompt would end, which `markup_after_prompt`
// tells for a message's index. It ends with the first of the `end_markers` that follows it.
std::vector<Span> inferred_spans(const jinja::TaggedText& text, const Conversation& conversation,
                                 const std::vector<std::string>& end_markers,
                                 const std::function<std::string(size_t message)>& markup_after_prompt);

}  // namespace lullwork::chat
