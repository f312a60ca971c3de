// Reads and writes a tokenizer's files in a Hugging Face model folder.
#pragma once

#include <memory>

#include "core/tokenizer/tokenizer.h"

namespace lullwork {

// An empty `chat_template` selects the model's own. Errors do not name the folder, which the caller adds.
std::shared_ptr<const Tokenizer::Parts> read_tokenizer_folder(const Path& folder, std::string_view chat_template);
void write_tokenizer_folder(const Tokenizer::Parts& parts, const Path& folder);

// Returns the parts of the tokenizer in which a byte's id is its value.
std::shared_ptr<const Tokenizer::Parts> byte_tokenizer_parts();

}  // namespace lullwork
