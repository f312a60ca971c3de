// A ModelOffer lists the files of a project's model, so that a member can keep it, chat with it and export it.
#pragma once

#include "core/architecture/composition.h"
#include "core/protocol/messages/project_messages.h"

namespace lullwork {

constexpr std::string_view model_offer_route = "/v1/model";

// A ChatFrame holds the texts that a model expects around the messages of a conversation. A chat template is a program,
// and a project sends none. Its owner's side renders the template, and sends what that wrote around the messages.
struct ChatFrame {
  // A conversation begins with one of these two, depending on whether it has a system prompt.
  std::string before_user;
  std::string before_system;
  std::string system_to_user;
  std::string user_to_answer;
  std::string answer_to_user;
  // A conversation ends with one of these two, depending on whether it awaits an answer.
  std::string before_new_answer;
  std::string after_last_answer;

  bool operator==(const ChatFrame&) const = default;
};

// Returns a Jinja template that does nothing but write the frame's texts between the messages.
std::string chat_template_of(const ChatFrame& frame);

struct ModelOffer {
  std::string name;
  About about;
  std::string method;
  // These two are empty for a model that was trained from scratch.
  std::string base_model;
  std::string base_licence;
  // The model has had this many rounds, and about this many tokens.
  int64_t round = 0;
  int64_t tokens = 0;
  bool finished = false;
  ModelShape shape;
  // These snapshots hold the trained tensors between them. With a router, each is one expert.
  std::vector<BlobRef> weights;
  std::optional<BlobRef> router;
  Mixing mixing;
  std::vector<BlobRef> base;
  // This is the snapshot that training began with, if the project still has it.
  std::optional<BlobRef> first_weights;
  // This blob is tokenizer.json. The text is tokenizer_config.json, without a chat template.
  BlobRef tokenizer;
  std::string tokenizer_config;
  // A model without a frame continues texts, and does not answer messages.
  std::optional<ChatFrame> frame;

  // Returns all blobs but the first weights.
  std::vector<BlobRef> needed_blobs() const;
};

Json offer_to_json(const ModelOffer& offer);
// Refuses blobs that are larger than the model's shape allows.
ModelOffer offer_from_json(const Json& json);
std::string sign(const SigningKey& project, const ModelOffer& offer);
ModelOffer open_model_offer(std::string_view envelope, const PublicKey& project);

}  // namespace lullwork
