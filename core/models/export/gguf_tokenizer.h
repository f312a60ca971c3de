// Describes a tokenizer in the keys that llama.cpp reads.
#pragma once

#include "core/models/export/gguf_file.h"
#include "core/tokenizer/tokenizer.h"

namespace lullwork {

// `vocabulary` counts the embedding's rows. Refuses a tokenizer that llama.cpp would split differently.
void add_tokenizer(GgufFile& file, const Tokenizer& tokenizer, int64_t vocabulary);

}  // namespace lullwork
