// Small tokenizers in the manner of each family of models, and texts that exercise them.
#pragma once

#include "tests/fuzz/target.h"

namespace lullwork::fuzz {

// Each is a line for every file: its name, a space and its content. These lose no byte of a text.
Inputs whole_tokenizers();
// Likewise, with a few tokens only and the rarer options, so that they load quickly.
Inputs partial_tokenizers();

// U+001E parts a text into messages.
Inputs example_texts();

}  // namespace lullwork::fuzz
