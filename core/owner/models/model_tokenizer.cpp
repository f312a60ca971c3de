#include "core/owner/models/model_tokenizer.h"

#include "core/base/error.h"
#include "core/owner/project/project_folder.h"

namespace lullwork {

Tokenizer tokenizer_named(const std::string& model, std::string_view chat_template, const DownloadMonitor& monitor) {
  return Tokenizer::from_folder(
      ProjectFolder::is_project(model) ? ProjectFolder::tokenizer_in(model) : find_tokenizer(model, monitor),
      chat_template);
}

void require_vocabulary_fits(const Tokenizer& tokenizer, const ModelShape& model) {
  if (tokenizer.size() <= model.vocabulary) return;
  fail(
      "The tokenizer has {} tokens, and the model has embeddings for only {}. Use the tokenizer that belongs to the "
      "model.",
      with_commas(tokenizer.size()), with_commas(model.vocabulary));
}

std::string decode_known(const Tokenizer& tokenizer, std::vector<uint32_t> ids) {
  std::erase_if(ids, [&](uint32_t id) { return id >= tokenizer.size(); });
  return tokenizer.decode(ids);
}

}  // namespace lullwork
