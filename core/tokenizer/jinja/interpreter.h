// Renders the subset of Jinja that chat templates use, as transformers does. A template reaches nothing but its
// variables: no file, no clock and no other template.
#pragma once

#include "core/tokenizer/jinja/syntax.h"

namespace lullwork::jinja {

using Variables = std::vector<std::pair<std::string, Value>>;

// The template has called raise_exception(), because it does not accept its input.
class RaisedByTemplate : public TemplateError {
 public:
  using TemplateError::TemplateError;
};

// `input_bytes` is the size of the variables, with which the allowed work grows. Of variables with the same name, the
// first counts. A TemplateError names the line.
TaggedText render(const Node& root, const Variables& variables, size_t input_bytes);

}  // namespace lullwork::jinja
