// Describes a tokenizer in the keys that llama.cpp reads.
#pragma once

#include "core/models/export/gguf_file.h"
#include "core/tokenizer/tokenizer.h"

namespace lullwork {

// `vocabulary` counts the embedding's rows. This refuses a tokenizer whose text llama.cpp would split differently.
void add_tokenizer(GgufFile& file, const Tokenizer& tokenizer, int64_t vocabulary);

}  // namespace lullwork
