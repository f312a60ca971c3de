// Reads and writes tokenizer.json. Any tokenizer other than byte-level BPE, or BPE with byte fallback, is refused
// with an error that names its kind.
#pragma once

#include "core/base/json.h"
#include "core/tokenizer/definition.h"

namespace lullwork {

// `config` is tokenizer_config.json. Its added and named tokens join those of `file`, as they do in transformers.
TokenizerDefinition read_definition(const Json& file, const Json& config);

// Reads a token that is written as a string, or as an object with a "content". The result is empty if the key is
// absent.
std::string named_token(const Json& config, const char* key);

Json added_tokens_json(const std::vector<AddedToken>& tokens);

// Returns a tokenizer.json in which a byte's id is its value, and which does not split text into words.
Json byte_tokenizer_json();

}  // namespace lullwork
