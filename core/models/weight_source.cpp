#include "core/models/weight_source.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/jobs/job_json.h"
#include "core/jobs/model_weights.h"
#include "core/tensors/safetensors.h"
#include "core/tokenizer/tokenizer.h"

namespace lullwork {
namespace {

// Without what only says how it was trained, or how long a text it takes.
Json what_it_computes(ModelShape shape) {
  shape.stated_positions = shape.architecture == Architecture::gpt2 ? shape.positions() : 0;
  shape.stated_key_value_heads = shape.key_value_heads();
  shape.stated_head_width = shape.head_width();
  shape.context = 0;
  shape.separate_documents = false;
  shape.mixture.balance = 0;
  return shape_to_json(shape);
}

std::vector<std::string> spellings_in(const Path& folder) {
  std::vector<std::string> spellings;
  for (const TokenizerTables::Entry& entry : Tokenizer::from_folder(folder).tables().entries)
    spellings.push_back(entry.spelling);
  return spellings;
}

}  // namespace

WeightSource source_of(PretrainedModel model) {
  const auto open = [model](const DownloadWatch& watch) -> TensorMaker {
    PretrainedModel fetched = model;
    fetch_weights(fetched, watch);
    if (fetched.shape != model.shape) {
      fail("{} says that its head is tied, and holds another. Name its folder instead: {}", printable(model.name),
           model.folder.string());
    }
    return [checkpoint = std::make_shared<Checkpoint>(fetched.shape, fetched.weight_files)](const std::string& name) {
      return checkpoint->take(name);
    };
  };
  return {.name = std::move(model.name),
          .identity = model.folder.string(),
          .licence = std::move(model.licence),
          .shape = model.shape,
          .tokenizer_folder = model.folder,
          .open = open};
}

TensorMaker open_trained(const ModelShape& shape, const Path& trained, const std::vector<Path>& base) {
  std::vector<Path> files = base;
  if (!shape.has_adapter()) files.push_back(trained);
  const auto frozen = std::make_shared<Checkpoint>(shape, files);
  if (!shape.has_adapter()) return [frozen](const std::string& name) { return frozen->take(name); };
  const auto file = std::make_shared<MappedFile>(trained);
  const StoredTensors adapter = without_peft_prefix(view_safetensors(file->bytes()));
  require_layout(layout_of(adapter), trained_layout(shape), "adapter");
  return [shape, frozen, file, adapter](const std::string& name) {
    return with_adapter(shape, name, frozen->take(name),
                        [&](const std::string& part) { return adapter.at(part).decoded(); });
  };
}

void require_alike(const std::vector<WeightSource>& sources) {
  const WeightSource& first = sources.front();
  const Json usual = what_it_computes(first.shape);
  const std::vector<std::string> tokens = spellings_in(first.tokenizer_folder);
  for (const WeightSource& other : sources) {
    const Json own = what_it_computes(other.shape);
    Json both = own;
    both.update(usual);
    for (const auto& [key, any] : both.items()) {
      if (usual.value(key, Json()) == own.value(key, Json())) continue;
      fail("{} and {} cannot be joined: they differ in {} ({} and {}). Only models that began as one can be.",
           printable(first.name), printable(other.name), key, to_text(usual.value(key, Json("none"))),
           to_text(own.value(key, Json("none"))));
    }
    if (other.tokenizer_folder != first.tokenizer_folder && spellings_in(other.tokenizer_folder) != tokens) {
      fail("{} and {} cannot be joined: their tokenizers give the same ids to different tokens.", printable(first.name),
           printable(other.name));
    }
  }
}

}  // namespace lullwork
