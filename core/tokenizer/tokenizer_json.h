// Reads and writes tokenizer.json. Whatever is no byte-level BPE is refused by name.
#pragma once

#include "core/base/json.h"
#include "core/tokenizer/definition.h"

namespace lullwork {

// `config` is tokenizer_config.json, whose added and named tokens join the file's own, as they do in transformers.
TokenizerDefinition read_definition(const Json& file, const Json& config);

// A token is written as its text, or as an object with a "content". Empty if the key is absent.
std::string named_token(const Json& config, const char* key);

Json added_tokens_json(const std::vector<AddedToken>& tokens);

// A byte's id is its value, and no text is split.
Json byte_tokenizer_json();

}  // namespace lullwork
