#include "core/owner/create/first_weights.h"

#include "core/base/error.h"
#include "core/architecture/model_weights.h"
#include "core/methods/evolve/genome.h"
#include "core/models/export/weight_files.h"
#include "core/models/merging/merging.h"
#include "core/models/quantised_base.h"
#include "core/models/untrained_tokens.h"
#include "core/base/text/plain_text.h"
#include "core/tensors/files/safetensors.h"

namespace lullwork {
namespace {
namespace fs = std::filesystem;

BlobRef copy_in(const Path& file, const BlobFolder& blobs) {
  const Path copy = unused_name(blobs.incoming_folder(), "model-");
  std::error_code error;
  fs::copy_file(file, copy, error);
  if (error) fail("Cannot copy {} into the project: {}.", file.string(), error.message());
  BlobRef blob = describe_file(copy);
  blobs.adopt(copy, blob);
  return blob;
}

void store_pretrained(const PretrainedModel& model, const Checkpoint& checkpoint, const ProjectSettings& settings,
                      const BlobFolder& blobs, const CreationWatch& watch, PreparedData& data) {
  data.base_licence = model.licence;
  data.model_bytes = model.weight_bytes;
  data.hub = model.hub;
  const ModelShape& shape = settings.model;
  const CorpusWatch storing =
      watch.of_corpus(shape.adapter.quantised_base ? "Quantising the model" : "Storing the model");
  storing.progress(0);
  data.first_weights =
      blobs.add(encode_safetensors(shape.has_adapter() ? fresh_adapter(shape, settings.seed) : checkpoint.decoded()))
          .hash;
  if (shape.adapter.quantised_base) {
    quantise_base(
        checkpoint.tensors(), [&](std::string_view file) { data.base.push_back(blobs.add(file).hash); },
        storing.progress);
  } else if (shape.has_adapter()) {
    for (const Path& file : model.weight_files) data.base.push_back(copy_in(file, blobs).hash);
  } else if (data.hub) {
    data.hub->snapshot = data.first_weights;
  }
  storing.progress(1);
}

// Stores the base and the parents, and returns where the search starts.
TensorMaker store_parents(const Draft& draft, const WeightSource& base, const BlobFolder& blobs,
                          const CreationWatch& watch, Parentage& parentage) {
  const CorpusWatch storing = watch.of_corpus("Storing the parents");
  std::vector<TensorMaker> stored;
  const auto store = [&](const WeightSource& model) {
    storing.progress(static_cast<double>(stored.size()) / static_cast<double>(draft.parents.size() + 1));
    const TensorMaker make = model.open(watch.of_download());
    const std::string hash =
        blobs.add_in_parts([&](const auto& write) { stream_snapshot(model_layout(base.shape), make, write); }).hash;
    stored.push_back(open_trained(base.shape, blobs.path_of(hash), {}));
    return Parent{plain_name(model.name, max_label_bytes), hash};
  };
  parentage = {.base = store(base), .layers = base.shape.layers};
  for (const WeightSource& parent : draft.parents) parentage.parents.push_back(store(parent));
  storing.progress(1);
  const ProjectSettings& settings = draft.settings;
  const Blend blend = blend_of(parentage, settings.search, settings.seed, Genes(gene_count(settings.search)));
  return [=, shape = settings.model](const std::string& name) {
    return blended_tensor(shape, blend, name,
                          [&](int64_t parent, const std::string& own) { return stored.at(parent)(own); });
  };
}

TensorMaker tensors_of(const Draft& draft, const WeightSource& source, const BlobFolder& blobs,
                       const CreationWatch& watch, PreparedData& data) {
  const ProjectSettings& settings = draft.settings;
  if (settings.searches()) return store_parents(draft, source, blobs, watch, data.parentage);
  if (draft.parents.empty()) return source.open(watch.of_download());
  std::vector<TensorMaker> experts;
  experts.reserve(draft.parents.size());
  for (const WeightSource& parent : draft.parents) experts.push_back(parent.open(watch.of_download()));
  // One dense model is copied.
  experts.resize(settings.model.mixture.experts, TensorMaker(experts.front()));
  return mixture_of(experts, settings.model, settings.seed);
}

// As if somebody had published it.
PretrainedModel written_out(const Draft& draft, const WeightSource& source, const Path& scratch,
                            const BlobFolder& blobs, const CreationWatch& watch, PreparedData& data) {
  PretrainedModel model{
      .licence = source.licence, .shape = draft.settings.model, .weight_files = {scratch / "model.safetensors"}};
  model.shape.adapter = {};
  const TensorMaker make = tensors_of(draft, source, blobs, watch, data);
  const Layout layout = model_layout(model.shape);
  const CorpusWatch making = watch.of_corpus("Making the model");
  double done = 0;
  write_weight_file(model.weight_files.front(), layout, [&](const std::string& name) {
    making.progress(++done / static_cast<double>(layout.size()));
    return make(name);
  });
  model.weight_bytes = size_or_zero(model.weight_files.front());
  return model;
}

AdjustedTokenizer adjusted_to_head(Draft& draft, const DownloadWatch& watch) {
  const Tokenizer& tokenizer = draft.corpus.tokenizer;
  const bool head_is_frozen = draft.settings.model.has_adapter();
  if (draft.pretrained) {
    PretrainedModel& model = *draft.pretrained;
    fetch_weights(model, watch);
    const Checkpoint checkpoint(model.shape, model.weight_files);
    return without_untrained_tokens(tokenizer, checkpoint.tensors().at(head_tensor_name(model.shape)), head_is_frozen);
  }
  const WeightSource source = draft.origin();
  const Tensor head = source.open(watch)(head_tensor_name(source.shape));
  const std::string bytes = encode_values(head.values, NumberType::bf16);
  return without_untrained_tokens(tokenizer, {NumberType::bf16, head.shape, bytes}, head_is_frozen);
}

}  // namespace

std::string avoid_untrained_tokens(Draft& draft, const CreationWatch& watch) {
  // Models that are joined have a head each, and keep the template that they were trained with.
  if (!draft.is_trained() || draft.parents.size() > 1 || draft.facts.conversation_tokens == 0) return "";
  AdjustedTokenizer adjusted = adjusted_to_head(draft, watch.of_download());
  if (!adjusted.note.empty()) draft.corpus.earlier_tokenizer = draft.corpus.tokenizer;
  draft.corpus.tokenizer = std::move(adjusted.tokenizer);
  return adjusted.note;
}

void store_first_weights(Draft& draft, const Path& scratch, const BlobFolder& blobs, const CreationWatch& watch,
                         PreparedData& data) {
  const ProjectSettings& settings = draft.settings;
  draft.settle();
  data.preset = draft.is_trained() ? draft.facts.preset : settings.preset;
  PretrainedModel model;
  if (draft.pretrained) {
    fetch_weights(*draft.pretrained, watch.of_download());
    model = *draft.pretrained;
  } else if (draft.source) {
    model = written_out(draft, *draft.source, scratch, blobs, watch, data);
  } else {
    data.first_weights =
        blobs.add(encode_safetensors(random_weights(settings.model, settings.recipe.deviation, settings.seed))).hash;
    return;
  }
  const Checkpoint checkpoint(model.shape, model.weight_files);
  draft.facts.deviation = matrix_deviation(checkpoint.tensors());
  draft.settle();
  store_pretrained(model, checkpoint, settings, blobs, watch, data);
}

std::vector<std::string> store_stages(const ProjectSettings& settings, const std::string& weights,
                                      const BlobFolder& blobs) {
  const TensorMaker make = open_trained(settings.model, blobs.path_of(weights), {});
  std::vector<std::string> hashes;
  for (const Layout& layout : stage_snapshots(settings.model, settings.split.stages))
    hashes.push_back(blobs.add_in_parts([&](const auto& write) { stream_snapshot(layout, make, write); }).hash);
  return hashes;
}

}  // namespace lullwork
