#include "core/owner/create/first_weights.h"

#include "core/architecture/model_weights.h"
#include "core/architecture/quantised_base.h"
#include "core/base/error.h"
#include "core/base/text/plain_text.h"
#include "core/models/export/weight_files.h"
#include "core/models/merging/merging.h"
#include "core/models/untrained_tokens.h"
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

void store_pretrained(const PretrainedModel& model, const MappedWeights& weights, const ProjectSettings& settings,
                      const BlobFolder& blobs, const CreationMonitor& monitor, PreparedData& data) {
  data.base_licence = model.licence;
  data.model_bytes = model.weight_bytes;
  data.hub = model.hub;
  const ModelShape& shape = settings.model;
  const ProgressObserver storing =
      monitor.observer_for(shape.adapter.quantised_base ? "Quantising the model" : "Storing the model");
  storing.progress(0);
  data.first_weights =
      blobs.add(encode_safetensors(shape.has_adapter() ? fresh_adapter(shape, settings.seed) : weights.decoded())).hash;
  if (shape.adapter.quantised_base) {
    quantise_base(
        weights.tensors(), [&](std::string_view file) { data.base.push_back(blobs.add(file).hash); }, storing.progress);
  } else if (shape.has_adapter()) {
    for (const Path& file : model.weight_files) data.base.push_back(copy_in(file, blobs).hash);
  } else if (data.hub) {
    data.hub->snapshot = data.first_weights;
  }
  storing.progress(1);
}

// Stores the base and the parents, and returns the merge of them that the method starts from.
TensorMaker store_parents(const Draft& draft, const WeightSource& base, const BlobFolder& blobs,
                          const CreationMonitor& monitor, Parentage& parentage) {
  const ProgressObserver storing = monitor.observer_for("Storing the parents");
  std::vector<TensorMaker> stored;
  const auto store = [&](const WeightSource& model) {
    storing.progress(static_cast<double>(stored.size()) / static_cast<double>(draft.parents.size() + 1));
    const TensorMaker make = model.open(monitor.download_monitor());
    const Hash hash =
        blobs.add_in_parts([&](const auto& write) { stream_snapshot(model_layout(base.shape), make, write); }).hash;
    stored.push_back(open_trained(base.shape, blobs.path_of(hash), {}));
    return Parent{plain_name(model.name, max_label_bytes), hash};
  };
  parentage = {.base = store(base), .layers = base.shape.layers};
  for (const WeightSource& parent : draft.parents) parentage.parents.push_back(store(parent));
  storing.progress(1);
  const ProjectSettings& settings = draft.settings;
  const Blend blend = settings.method->initial_blend(parentage, settings.seed);
  return [=, shape = settings.model](const std::string& name) {
    return blended_tensor(shape, blend, name,
                          [&](int64_t parent, const std::string& own) { return stored.at(parent)(own); });
  };
}

TensorMaker tensors_of(const Draft& draft, const WeightSource& source, const BlobFolder& blobs,
                       const CreationMonitor& monitor, PreparedData& data) {
  const ProjectSettings& settings = draft.settings;
  if (settings.method->preparation().parents > 0) return store_parents(draft, source, blobs, monitor, data.parentage);
  if (draft.parents.empty()) return source.open(monitor.download_monitor());
  std::vector<TensorMaker> experts;
  experts.reserve(draft.parents.size());
  for (const WeightSource& parent : draft.parents) experts.push_back(parent.open(monitor.download_monitor()));
  // A single dense model is copied into every expert.
  experts.resize(settings.model.mixture.experts, TensorMaker(experts.front()));
  return mixture_of(experts, settings.model, settings.seed);
}

// Writes the model to a file, so that it can be stored like a published one.
PretrainedModel written_out(const Draft& draft, const WeightSource& source, const Path& scratch,
                            const BlobFolder& blobs, const CreationMonitor& monitor, PreparedData& data) {
  PretrainedModel model{
      .licence = source.licence, .shape = draft.settings.model, .weight_files = {scratch / "model.safetensors"}};
  model.shape.adapter = {};
  const TensorMaker make = tensors_of(draft, source, blobs, monitor, data);
  const Layout layout = model_layout(model.shape);
  const ProgressObserver making = monitor.observer_for("Making the model");
  double done = 0;
  write_weight_file(model.weight_files.front(), layout, [&](const std::string& name) {
    making.progress(++done / static_cast<double>(layout.size()));
    return make(name);
  });
  model.weight_bytes = size_or_zero(model.weight_files.front());
  return model;
}

AdjustedTokenizer adjusted_to_head(Draft& draft, const DownloadMonitor& monitor) {
  const Tokenizer& tokenizer = draft.corpus.tokenizer;
  const bool head_is_frozen = draft.settings.model.has_adapter();
  if (draft.pretrained) {
    PretrainedModel& model = *draft.pretrained;
    fetch_weights(model, monitor);
    const MappedWeights weights(model.shape, model.weight_files);
    return without_untrained_tokens(tokenizer, weights.tensors().at(head_tensor_name(model.shape)), head_is_frozen);
  }
  const WeightSource source = draft.origin();
  const Tensor head = source.open(monitor)(head_tensor_name(source.shape));
  const std::string bytes = encode_values(head.values, NumberType::bf16);
  return without_untrained_tokens(tokenizer, {NumberType::bf16, head.shape, bytes}, head_is_frozen);
}

}  // namespace

std::string avoid_untrained_tokens(Draft& draft, const CreationMonitor& monitor) {
  // Models that are joined each have their own head, and keep the chat template that they were trained with.
  if (!draft.is_trained() || draft.parents.size() > 1 || draft.facts.conversation_tokens == 0) return "";
  AdjustedTokenizer adjusted = adjusted_to_head(draft, monitor.download_monitor());
  if (!adjusted.note.empty()) draft.corpus.earlier_tokenizer = draft.corpus.tokenizer;
  draft.corpus.tokenizer = std::move(adjusted.tokenizer);
  return adjusted.note;
}

void store_first_weights(Draft& draft, const Path& scratch, const BlobFolder& blobs, const CreationMonitor& monitor,
                         PreparedData& data) {
  const ProjectSettings& settings = draft.settings;
  draft.recompute_settings();
  data.preset = draft.is_trained() ? draft.facts.preset : settings.preset;
  PretrainedModel model;
  if (draft.pretrained) {
    fetch_weights(*draft.pretrained, monitor.download_monitor());
    model = *draft.pretrained;
  } else if (draft.source) {
    model = written_out(draft, *draft.source, scratch, blobs, monitor, data);
  } else {
    data.first_weights =
        blobs.add(encode_safetensors(random_weights(settings.model, settings.recipe.deviation, settings.seed))).hash;
    return;
  }
  const MappedWeights weights(model.shape, model.weight_files);
  draft.facts.deviation = matrix_deviation(weights.tensors());
  draft.recompute_settings();
  store_pretrained(model, weights, settings, blobs, monitor, data);
}

std::vector<Hash> store_stages(const ModelShape& model, int64_t stages, const Hash& weights, const BlobFolder& blobs) {
  const TensorMaker make = open_trained(model, blobs.path_of(weights), {});
  std::vector<Hash> hashes;
  for (const Layout& layout : stage_snapshots(model, stages))
    hashes.push_back(blobs.add_in_parts([&](const auto& write) { stream_snapshot(layout, make, write); }).hash);
  return hashes;
}

}  // namespace lullwork
