#include "core/protocol/messages/model_offer.h"

#include <nlohmann/json.hpp>

#include "core/architecture/model_layout.h"
#include "core/base/text/plain_text.h"
#include "core/jobs/job_json.h"
#include "core/protocol/messages/payloads.h"
#include "core/tensors/router.h"

namespace lullwork {
namespace {

constexpr size_t max_offered_files = 4096;
constexpr size_t max_offered_text_bytes = 100'000;
// A tokenizer, a router or the headers of a model's files fit into this many bytes.
constexpr int64_t offered_side_file_bytes = 100'000'000;

constexpr std::array<std::pair<const char*, std::string ChatFrame::*>, 7> frame_texts = {
    {{"before_user", &ChatFrame::before_user},
     {"before_system", &ChatFrame::before_system},
     {"system_to_user", &ChatFrame::system_to_user},
     {"user_to_answer", &ChatFrame::user_to_answer},
     {"answer_to_user", &ChatFrame::answer_to_user},
     {"before_new_answer", &ChatFrame::before_new_answer},
     {"after_last_answer", &ChatFrame::after_last_answer}}};

// Other programs render an exported template too, so this uses only the escapes that every Jinja engine has.
std::string jinja_literal(std::string_view text) {
  std::string literal = "'";
  for (const char letter : printable(text)) {
    if (letter == '\'' || letter == '\\' || letter == '\n') literal += '\\';
    literal += letter == '\n' ? 'n' : letter;
  }
  return literal + '\'';
}

void require_bounded_blobs(const ModelOffer& offer) {
  // A published base may hold the output layer although that is tied to the embeddings.
  const int64_t largest = (8 * element_count(model_layout(offer.shape))) + offered_side_file_bytes;
  const auto require_at_most = [](const std::vector<BlobRef>& blobs, int64_t limit) {
    int64_t bytes = 0;
    for (const BlobRef& blob : blobs) bytes += blob.bytes;
    if (bytes > limit) fail("The model's files are larger than its shape allows.");
  };
  require_at_most(offer.base, largest);
  require_at_most({offer.first_weights.value_or(BlobRef())}, largest);
  require_at_most({offer.tokenizer, offer.router.value_or(BlobRef())}, 2 * offered_side_file_bytes);
  if (!offer.router) return require_at_most(offer.weights, largest);
  if (std::ssize(offer.weights) > max_experts) fail("The model has more than {} experts.", max_experts);
  for (const BlobRef& expert : offer.weights) require_at_most({expert}, largest);
}

}  // namespace

std::string chat_template_of(const ChatFrame& frame) {
  return formatted(
      "{{% for message in messages %}}{{% if loop.first %}}{{{{ {} if message.role == 'system' else {} }}}}"
      "{{% elif messages[loop.index0 - 1].role == 'system' %}}{{{{ {} }}}}"
      "{{% elif message.role == 'assistant' %}}{{{{ {} }}}}{{% else %}}{{{{ {} }}}}{{% endif %}}"
      "{{{{ message.content }}}}{{% endfor %}}"
      "{{% if add_generation_prompt %}}{{{{ {} }}}}{{% elif messages[-1].role == 'assistant' %}}{{{{ {} }}}}"
      "{{% endif %}}",
      jinja_literal(frame.before_system), jinja_literal(frame.before_user), jinja_literal(frame.system_to_user),
      jinja_literal(frame.user_to_answer), jinja_literal(frame.answer_to_user), jinja_literal(frame.before_new_answer),
      jinja_literal(frame.after_last_answer));
}

std::vector<BlobRef> ModelOffer::needed_blobs() const {
  std::vector<BlobRef> blobs = base;
  blobs.insert(blobs.end(), weights.begin(), weights.end());
  if (router) blobs.push_back(*router);
  blobs.push_back(tokenizer);
  return blobs;
}

Json offer_to_json(const ModelOffer& offer) {
  Json json = {{"name", offer.name},
               {"owner", offer.about.owner},
               {"description", offer.about.description},
               {"licence", offer.about.licence},
               {"method", offer.method},
               {"base_model", offer.base_model},
               {"base_licence", offer.base_licence},
               {"round", offer.round},
               {"tokens", offer.tokens},
               {"finished", offer.finished},
               {"model", shape_to_json(offer.shape)},
               {"weights", Json::array()},
               {"base", Json::array()},
               {"tokenizer", blob_to_json(offer.tokenizer)},
               {"tokenizer_config", offer.tokenizer_config}};
  for (const BlobRef& blob : offer.weights) json["weights"].push_back(blob_to_json(blob));
  for (const BlobRef& blob : offer.base) json["base"].push_back(blob_to_json(blob));
  if (offer.first_weights) json["first_weights"] = blob_to_json(*offer.first_weights);
  if (offer.router) {
    json["router"] = blob_to_json(*offer.router);
    json["mixing"] = mixing_to_json(offer.mixing);
  }
  if (offer.frame) {
    for (const auto& [key, member] : frame_texts) json["frame"][key] = *offer.frame.*member;
  }
  return json;
}

ModelOffer offer_from_json(const Json& json) {
  const auto label = [&](const char* key) { return plain_name(text_field(json, key), max_label_bytes); };
  ModelOffer offer{
      .name = label("name"),
      .about = {label("owner"), plain_text(text_field(json, "description", max_description_bytes)), label("licence")},
      .method = label("method"),
      .base_model = label("base_model"),
      .base_licence = label("base_licence"),
      .round = integer_field(json, "round"),
      .tokens = integer_field(json, "tokens"),
      .finished = bool_field(json, "finished"),
      .shape = shape_from_json(object_field(json, "model")),
      .tokenizer = blob_from_json(object_field(json, "tokenizer")),
      .tokenizer_config = text_field(json, "tokenizer_config", max_offered_text_bytes)};
  for (const Json& blob : array_field(json, "weights", max_offered_files))
    offer.weights.push_back(blob_from_json(blob));
  for (const Json& blob : array_field(json, "base", max_offered_files)) offer.base.push_back(blob_from_json(blob));
  if (offer.weights.empty()) fail("The model has no weights.");
  if (has_field(json, "first_weights")) offer.first_weights = blob_from_json(object_field(json, "first_weights"));
  if (has_field(json, "router")) {
    offer.router = blob_from_json(object_field(json, "router"));
    offer.mixing = mixing_from_json(object_field(json, "mixing"));
  }
  if (has_field(json, "frame")) {
    ChatFrame& frame = offer.frame.emplace();
    for (const auto& [key, member] : frame_texts)
      frame.*member = text_field(object_field(json, "frame"), key, max_offered_text_bytes);
  }
  require_bounded_blobs(offer);
  return offer;
}

std::string sign(const SigningKey& project, const ModelOffer& offer) {
  return sign_envelope(project, "model", project.public_key(), offer_to_json(offer));
}

ModelOffer open_model_offer(std::string_view envelope, const PublicKey& project) {
  return offer_from_json(open_from_project(envelope, "model", project));
}

}  // namespace lullwork
