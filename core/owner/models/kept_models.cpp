#include "core/owner/models/kept_models.h"

#include "core/models/export/weight_coding.h"
#include "core/owner/models/export_project.h"
#include "core/owner/models/model_tokenizer.h"
#include "core/tensors/files/safetensors.h"

namespace lullwork {

Tokenizer tokenizer_of(const KeptModel& model) {
  const ScratchFolder folder;
  model.write_tokenizer(folder.path());
  Tokenizer tokenizer = Tokenizer::from_folder(folder.path());
  require_vocabulary_fits(tokenizer, model.offer().shape);
  return tokenizer;
}

TensorSet trained_tensors_of(const KeptModel& model, std::optional<int64_t> expert) {
  std::vector<BlobRef> parts = model.offer().weights;
  if (model.offer().router) {
    if (!expert || *expert < 1 || *expert > std::ssize(parts))
      fail<UsageError>("This model is a set of experts. Name one of them with --expert, from 1 to {}.", parts.size());
    parts = {parts[*expert - 1]};
  } else if (expert) {
    fail<UsageError>("This model has no experts.");
  }
  TensorSet tensors;
  for (const BlobRef& part : parts) tensors.merge(decode_safetensors(read_file(model.verified_file(part))));
  return tensors;
}

int64_t export_kept_model(const Path& folder, const Path& target, ExportFormat format, const std::stop_token& stop,
                          std::optional<int64_t> expert, WeightType type) {
  if (format == ExportFormat::jsonl) fail<UsageError>("Only a project's owner can export its answers.");
  const KeptModel kept(folder);
  const ModelOffer& offer = kept.offer();
  const auto load = [&] {
    TrainedModel model{.shape = offer.shape,
                       .tokenizer = tokenizer_of(kept),
                       .trained = trained_tensors_of(kept, expert),
                       .card_info = {.name = offer.name,
                                     .about = offer.about,
                                     .method = offer.method,
                                     .base_model = offer.base_model,
                                     .base_licence = offer.base_licence,
                                     .round = offer.round,
                                     .tokens = offer.tokens},
                       .weight_type = type};
    require_layout(layout_of(model.trained), trained_layout(offer.shape), "model");
    for (const BlobRef& blob : offer.base) model.base.push_back(kept.verified_file(blob));
    return model;
  };
  if (format != ExportFormat::gguf) require_unquantised(type);
  return export_model(load, target, format, stop);
}

}  // namespace lullwork
