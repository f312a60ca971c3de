#include "core/models/merging/weight_source.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/architecture/model_weights.h"
#include "core/base/error.h"
#include "core/base/json.h"
#include "core/jobs/job_json.h"
#include "core/models/untrained_tokens.h"
#include "core/tensors/files/safetensors.h"
#include "core/tokenizer/tokenizer.h"

namespace lullwork {
namespace {

// Returns the shape without the fields that only say how the model was trained or how long a text it takes.
Json comparable_shape(ModelShape shape) {
  shape.stated_positions = shape.has_learned_positions() ? shape.positions() : 0;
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

void require_same_shapes(const std::vector<WeightSource>& sources) {
  const WeightSource& first = sources.front();
  const Json usual = comparable_shape(first.shape);
  for (const WeightSource& other : sources) {
    const Json own = comparable_shape(other.shape);
    Json both = own;
    both.update(usual);
    for (const auto& [key, any] : both.items()) {
      if (usual.value(key, Json()) == own.value(key, Json())) continue;
      fail("{} and {} cannot be joined: they differ in {} ({} and {}). Only models that began as one can be.",
           printable(first.name), printable(other.name), key, to_text(usual.value(key, Json("none"))),
           to_text(own.value(key, Json("none"))));
    }
  }
}

bool states_chat_template(const Path& folder) {
  const Path config = folder / "tokenizer_config.json";
  return std::filesystem::exists(folder / "chat_template.jinja") ||
         (std::filesystem::exists(config) &&
          has_field(parse_json_object(read_file(config), "tokenizer_config.json"), "chat_template"));
}

// Returns the folder of the first tokenizer that has all the models' tokens, and if possible a chat template. The other
// tokenizers may lack some of its last tokens.
Path shared_tokenizer(const std::vector<WeightSource>& sources) {
  const auto is_same_token = [](const std::string& one, const std::string& another) {
    return one == another || is_withdrawn_spelling(one) || is_withdrawn_spelling(another);
  };
  const WeightSource* fullest = &sources.front();
  std::vector<std::string> tokens = spellings_in(fullest->tokenizer_folder);
  for (const WeightSource& other : sources) {
    if (other.tokenizer_folder == fullest->tokenizer_folder) continue;
    std::vector<std::string> own = spellings_in(other.tokenizer_folder);
    const auto [in_tokens, in_own] = std::ranges::mismatch(tokens, own, is_same_token);
    if (in_tokens != tokens.end() && in_own != own.end()) {
      fail("{} and {} cannot be joined: their tokenizers give the same ids to different tokens.",
           printable(fullest->name), printable(other.name));
    }
    const bool adds_template =
        states_chat_template(other.tokenizer_folder) && !states_chat_template(fullest->tokenizer_folder);
    if (own.size() < tokens.size() + (adds_template ? 0 : 1)) continue;
    fullest = &other;
    tokens = std::move(own);
  }
  for (const WeightSource& source : sources) {
    if (source.shape.vocabulary >= std::ssize(tokens)) continue;
    fail("The tokenizer of {} has {} tokens, and {} has embeddings for only {}.", printable(fullest->name),
         with_commas(std::ssize(tokens)), printable(source.name), with_commas(source.shape.vocabulary));
  }
  return fullest->tokenizer_folder;
}

WeightSource with_first_rows(const WeightSource& source, int64_t rows) {
  WeightSource cut = source;
  cut.shape.vocabulary = rows;
  cut.open = [open = source.open, layout = model_layout(cut.shape)](const DownloadMonitor& monitor) -> TensorMaker {
    return [layout, make = open(monitor)](const std::string& name) {
      // Only the embedding and the head change, and a token's row lies whole in each.
      Tensor tensor = make(name);
      tensor.shape = layout.at(name);
      tensor.values.resize(element_count(tensor.shape));
      return tensor;
    };
  };
  return cut;
}

}  // namespace

WeightSource source_of(PretrainedModel model) {
  const auto open = [model](const DownloadMonitor& monitor) -> TensorMaker {
    PretrainedModel fetched = model;
    fetch_weights(fetched, monitor);
    if (fetched.shape != model.shape) {
      fail("{} says that its head is tied, and holds another. Name its folder instead: {}", printable(model.name),
           model.folder.string());
    }
    return [weights = std::make_shared<MappedWeights>(fetched.shape, fetched.weight_files)](const std::string& name) {
      return weights->take(name);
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
  const auto frozen = std::make_shared<MappedWeights>(shape, files);
  if (!shape.has_adapter()) return [frozen](const std::string& name) { return frozen->take(name); };
  const auto file = std::make_shared<MappedFile>(trained);
  const StoredTensors adapter = without_peft_prefix(view_safetensors(file->bytes()));
  require_layout(layout_of(adapter), trained_layout(shape), "adapter");
  return [shape, frozen, file, adapter](const std::string& name) {
    return with_adapter(shape, name, frozen->take(name),
                        [&](const std::string& part) { return adapter.at(part).decoded(); });
  };
}

WeightSource with_untied_head(const WeightSource& source) {
  if (!source.shape.tied_head) return source;
  WeightSource untied = source;
  untied.shape.tied_head = false;
  untied.open = [source, head = head_tensor_name(untied.shape)](const DownloadMonitor& monitor) -> TensorMaker {
    return [head, embedding = head_tensor_name(source.shape), make = source.open(monitor)](const std::string& name) {
      return make(name == head ? embedding : name);
    };
  };
  return untied;
}

void require_mergeable(const std::vector<WeightSource>& sources) {
  require_same_shapes(sources);
  shared_tokenizer(sources);
}

std::vector<WeightSource> made_mergeable(const std::vector<WeightSource>& sources) {
  int64_t rows = INT64_MAX;
  for (const WeightSource& source : sources) rows = std::min(rows, source.shape.vocabulary);
  const bool all_tied = std::ranges::all_of(sources, [](const WeightSource& source) { return source.shape.tied_head; });
  std::vector<WeightSource> mergeable = sources;
  for (WeightSource& source : mergeable) {
    if (!all_tied) source = with_untied_head(source);
    if (source.shape.vocabulary > rows) source = with_first_rows(source, rows);
  }
  require_same_shapes(mergeable);
  const Path tokenizer_folder = shared_tokenizer(sources);
  for (WeightSource& source : mergeable) source.tokenizer_folder = tokenizer_folder;
  return mergeable;
}

}  // namespace lullwork
