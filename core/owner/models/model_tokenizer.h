// Finds the tokenizer of whatever an owner names as a model.
#pragma once

#include "core/models/import/pretrained.h"
#include "core/tokenizer/tokenizer.h"

namespace lullwork {

// A project folder, a Hugging Face folder or a hub name.
Tokenizer tokenizer_named(const std::string& model, std::string_view chat_template = "",
                          const DownloadWatch& watch = {});

// A model may have more embedding rows than its tokenizer has tokens, but not fewer.
void require_room_for(const Tokenizer& tokenizer, const ModelShape& model);

// Leaves out the ids of such spare rows.
std::string decode_known(const Tokenizer& tokenizer, std::vector<uint32_t> ids);

}  // namespace lullwork
