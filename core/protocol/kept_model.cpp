#include "core/protocol/kept_model.h"

#include <nlohmann/json.hpp>

#include "core/base/files/durable_files.h"

namespace lullwork {
namespace {

constexpr int kept_model_version = 1;
constexpr const char* kept_model_file = "kept-model.json";

}  // namespace

KeptModel::KeptModel(Path folder) : folder_(std::move(folder)) {
  try {
    const Json json = parse_json_object(read_file(folder_ / kept_model_file), "kept model");
    require_version("kept model", integer_field(json, "version"), kept_model_version);
    offer_ = offer_from_json(json);
  } catch (const NewerFormat&) {
    throw;
  } catch (const Error& error) {
    fail("Cannot use the model in {}. {}", folder_.string(), error.what());
  }
}

bool KeptModel::is_in(const Path& folder) { return size_or_zero(folder / kept_model_file) > 0; }

void KeptModel::commit(const Path& folder, const ModelOffer& offer) {
  Json json = offer_to_json(offer);
  json["version"] = kept_model_version;
  write_file_durably(folder / kept_model_file, to_text(json));
  std::set<Hash> needed = {offer.first_weights.value_or(BlobRef()).hash};
  for (const BlobRef& blob : offer.needed_blobs()) needed.insert(blob.hash);
  blobs_in(folder).keep_only(needed);
  blobs_in(folder).clear_incoming();
}

Path KeptModel::verified_file(const BlobRef& blob) const {
  const BlobFolder blobs = blobs_in(folder_);
  if (!blobs.is_intact(blob.hash))
    fail("This PC's copy of the model of {} is damaged. Download it again while the project is online.", offer_.name);
  return blobs.path_of(blob.hash);
}

std::optional<BlobRef> KeptModel::first_weights() const {
  return offer_.first_weights && blobs_in(folder_).has(offer_.first_weights->hash) ? offer_.first_weights
                                                                                   : std::nullopt;
}

int64_t KeptModel::disk_bytes() const {
  int64_t bytes = first_weights().value_or(BlobRef()).bytes;
  for (const BlobRef& blob : offer_.needed_blobs()) bytes += blob.bytes;
  return bytes;
}

void KeptModel::write_tokenizer(const Path& folder) const {
  Json config = parse_json_object(offer_.tokenizer_config, "tokenizer's configuration");
  config.erase("chat_template");
  if (offer_.frame) config["chat_template"] = chat_template_of(*offer_.frame);
  write_file(folder / "tokenizer_config.json", to_text(config));
  write_file(folder / "tokenizer.json", read_file(verified_file(offer_.tokenizer)));
}

}  // namespace lullwork
