#include "core/owner/project/model_offers.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/models/export/chat_frame.h"

namespace lullwork {
namespace {

constexpr size_t remembered_offers = 16;

}  // namespace

std::optional<ModelOffer> ModelOffers::current() {
  if (project_.stores_answers()) return std::nullopt;
  const std::scoped_lock making(making_);
  const ProjectRecord record = Ledger(project_.ledger_file()).project().read();
  if (record.sequence == sequence_) return offers_.front();
  ModelOffer offer = offers_.empty() ? unchanging_part() : offers_.front();
  offer.finished = record.progress.finished;
  add_weights(offer, offer.finished ? RoundChoice(BestRound{}) : LastRound{});
  if (std::ranges::count(offer.weights, 0, &BlobRef::bytes) > 0) add_weights(offer, LastRound{});
  if (std::ranges::count(offer.needed_blobs(), 0, &BlobRef::bytes) > 0) fail("A file of the model is missing.");
  const Progress& progress = record.progress;
  offer.tokens = offer.round >= progress.round ? progress.tokens : progress.tokens / progress.round * offer.round;
  const BlobRef first = stored(project_.data().first_weights);
  offer.first_weights = first.bytes > 0 ? std::optional(first) : std::nullopt;
  sequence_ = record.sequence;
  const std::scoped_lock lock(mutex_);
  offers_.push_front(offer);
  if (offers_.size() > remembered_offers) offers_.pop_back();
  return offer;
}

ModelOffer ModelOffers::unchanging_part() const {
  const ProjectSettings& settings = project_.settings();
  const Path folder = ProjectFolder::tokenizer_in(project_.path());
  Json config = parse_json_object(read_file(folder / "tokenizer_config.json"), "tokenizer_config.json");
  config.erase("chat_template");
  ModelOffer offer{.name = settings.name,
                   .about = settings.about,
                   .method = settings.method->name(),
                   .base_model = settings.base_model,
                   .base_licence = project_.data().base_licence,
                   .shape = settings.model,
                   .tokenizer = describe_file(tokenizer_file()),
                   .tokenizer_config = to_text(config)};
  for (const Hash& hash : project_.data().base) offer.base.push_back(stored(hash));
  if (project_.has_experts()) {
    offer.router = stored(project_.data().clustering.router);
    offer.mixing = settings.method->mixing();
  }
  const Tokenizer tokenizer = Tokenizer::from_folder(folder);
  if (project_.data().chats || has_chat_template(tokenizer)) offer.frame = nearest_chat_frame(tokenizer);
  return offer;
}

void ModelOffers::add_weights(ModelOffer& offer, const RoundChoice& round) const {
  offer.round = project_.round_of(round);
  offer.weights.clear();
  if (project_.has_experts()) {
    for (const ExpertPoint& expert : project_.experts_in(round)) offer.weights.push_back(stored(expert.weights));
  } else {
    for (const Hash& part : project_.weights_of(offer.round)) offer.weights.push_back(stored(part));
  }
}

std::optional<Path> ModelOffers::file_of(const Hash& hash) const {
  const std::scoped_lock lock(mutex_);
  for (const ModelOffer& offer : offers_) {
    if (hash == offer.tokenizer.hash) return tokenizer_file();
    const bool is_listed = std::ranges::count(offer.needed_blobs(), hash, &BlobRef::hash) > 0 ||
                           (offer.first_weights && offer.first_weights->hash == hash);
    if (is_listed && blobs_.has(hash)) return blobs_.path_of(hash);
  }
  return std::nullopt;
}

}  // namespace lullwork
