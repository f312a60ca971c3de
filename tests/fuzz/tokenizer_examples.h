// These are small tokenizers in the style of each model family, and texts that exercise them.
#pragma once

#include "tests/fuzz/target.h"

namespace lullwork::fuzz {

// Each example has one line for every file, with its name, a space and its content. These tokenizers are lossless.
Inputs whole_tokenizers();
// These examples have the same form. They use the rarer options, and have few tokens so that they load quickly.
Inputs partial_tokenizers();

// U+001E separates the messages within a text.
Inputs example_texts();

}  // namespace lullwork::fuzz
