// These functions find the tokenizer of a model that an owner names, and fit it to the model's vocabulary.
#pragma once

#include "core/models/import/pretrained.h"
#include "core/tokenizer/tokenizer.h"

namespace lullwork {

// The model is a project folder, a Hugging Face folder or a hub name.
Tokenizer tokenizer_named(const std::string& model, std::string_view chat_template = "",
                          const DownloadMonitor& monitor = {});

// A model may have more embedding rows than its tokenizer has tokens, but not fewer.
void require_vocabulary_fits(const Tokenizer& tokenizer, const ModelShape& model);

// Decodes the ids, but leaves out those of spare embedding rows, which have no token.
std::string decode_known(const Tokenizer& tokenizer, std::vector<uint32_t> ids);

}  // namespace lullwork
