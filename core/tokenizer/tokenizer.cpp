#include "core/tokenizer/tokenizer.h"

#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/text/text.h"
#include "core/crypto/sha256.h"
#include "core/tokenizer/chat/built_in_templates.h"
#include "core/tokenizer/tokenizer_folder.h"
#include "core/tokenizer/tokenizer_parts.h"

namespace lullwork {
namespace {

// Raise this whenever the same tokenizer files start to give different tokens.
constexpr int behaviour_version = 2;

std::vector<Token> as_document(std::vector<Token> tokens) {
  if (!tokens.empty()) tokens.front() = {.id = tokens.front().id, .starts_document = true};
  return tokens;
}

// Writes each value after its length, so that two different lists never give the same text.
template <class... Values>
void append_hash_input(std::string& input, const Values&... values) {
  for (const std::string& text : {formatted("{}", values)...}) {
    input.append(std::to_string(text.size())).append(":").append(text);
  }
  input += '\n';
}

}  // namespace

Tokenizer Tokenizer::of_bytes() {
  static const Tokenizer bytes(byte_tokenizer_parts());
  return bytes;
}

Tokenizer Tokenizer::from_folder(const Path& folder, std::string_view chat_template) {
  try {
    return Tokenizer(read_tokenizer_folder(folder, chat_template));
  } catch (const UsageError&) {
    throw;
  } catch (const NewerFormat&) {
    throw;
  } catch (const Error& error) {
    fail("Cannot use the tokenizer in {}. {}", folder.string(), error.what());
  }
}

void Tokenizer::save(const Path& folder) const { write_tokenizer_folder(*parts_, folder); }

int64_t Tokenizer::size() const { return parts_->encoder.size(); }

std::optional<uint32_t> Tokenizer::start_token() const { return parts_->start; }

std::optional<uint32_t> Tokenizer::end_token() const { return parts_->end; }

std::optional<uint32_t> Tokenizer::end_of_turn_token() const {
  const std::vector<AddedToken>& added = parts_->definition.added;
  const auto found = std::ranges::find(added, parts_->chat.end_of_turn(), &AddedToken::text);
  return found == added.end() ? std::nullopt : std::optional(found->id);
}

Json Tokenizer::generation_settings() const {
  return Json::parse(parts_->config_text).value(Json::json_pointer("/lullwork/generation"), Json::object());
}

std::vector<uint32_t> Tokenizer::stop_tokens() const { return parts_->stops; }

std::vector<uint32_t> Tokenizer::encode(std::string_view text) const {
  std::vector<uint32_t> ids;
  ids.reserve(text.size() / 3);
  parts_->encoder.append(text, TextOrigin::markup, ids);
  return ids;
}

std::string Tokenizer::decode(std::span<const uint32_t> ids) const {
  std::string bytes;
  for (const uint32_t id : ids) bytes += parts_->encoder.bytes_of(id);
  return bytes;
}

std::vector<Token> Tokenizer::document(std::string_view text) const {
  std::vector<uint32_t> ids;
  ids.reserve(text.size() / 3 + 2);
  if (const auto start = start_token()) ids.push_back(*start);
  parts_->encoder.append(text, TextOrigin::content, ids);
  if (const auto end = end_token()) ids.push_back(*end);
  std::vector<Token> tokens(ids.size());
  for (size_t i = 0; i < ids.size(); ++i) tokens[i] = {.id = ids[i], .scored = true};
  return as_document(std::move(tokens));
}

std::vector<Token> Tokenizer::conversation(const Conversation& messages) const {
  return as_document(parts_->encoder.encode(parts_->chat_for(messages).render(messages, false)));
}

std::string Tokenizer::conversation_text(const Conversation& messages, bool add_generation_prompt) const {
  return parts_->chat_for(messages).render(messages, add_generation_prompt).text;
}

bool Tokenizer::omits_reasoning(const Conversation& messages) const {
  return parts_->chat_for(messages).omits_reasoning(messages);
}

std::string Tokenizer::special_token_in(std::string_view text) const { return parts_->encoder.reserved_token_in(text); }

std::vector<uint32_t> Tokenizer::prompt(std::string_view text) const {
  std::vector<uint32_t> ids = encode(text);
  if (const auto start = start_token(); start && (ids.empty() || ids.front() != *start))
    ids.insert(ids.begin(), *start);
  if (!ids.empty()) return ids;
  // An empty prompt becomes the end token, because in training each document follows the end of another.
  if (const auto end = end_token()) return {*end};
  ids = encode("\n");
  return ids.empty() ? std::vector<uint32_t>{0} : ids;
}

std::vector<uint32_t> Tokenizer::prompt(const Conversation& messages) const {
  const std::vector<Token> tokens = parts_->encoder.encode(parts_->chat_for(messages).render(messages, true));
  std::vector<uint32_t> ids(tokens.size());
  for (size_t i = 0; i < ids.size(); ++i) ids[i] = tokens[i].id;
  return ids;
}

std::string Tokenizer::chat_template_source() const { return parts_->chat.source(); }

TokenizerTables Tokenizer::tables() const {
  const BpeModel& model = parts_->definition.model;
  // llama.cpp adds a space after every special token or after none, and cannot add one to the first text alone. So a
  // model for chats goes without, and any other gets the space that its plain prompts need.
  const SpaceMarking::Prefix prefix = parts_->definition.spaces.prefix;
  const bool chats = !chat_template_source().ends_with(chosen_chat_template("plain", end_token().has_value()).source);
  TokenizerTables tables{
      .entries = std::vector<TokenizerTables::Entry>(size()),
      .pre_tokenizer = parts_->encoder.pre_tokenizer_name(),
      .byte_fallback = model.byte_fallback,
      .adds_leading_space = prefix == SpaceMarking::Prefix::always || (prefix == SpaceMarking::Prefix::first && !chats),
      .unknown = model.unknown};
  // llama.cpp has two names for this pattern, and with the first it takes a word that is a token whole.
  if (tables.pre_tokenizer == "llama-bpe" && !model.ignore_merges) tables.pre_tokenizer = "dbrx";
  for (size_t id = 0; id < model.spellings.size(); ++id) tables.entries[id].spelling = model.spellings[id];
  for (const AddedToken& token : parts_->definition.added) tables.entries[token.id] = {token.text, true, token.special};
  tables.merges.reserve(model.merges.size());
  for (const Merge& merge : model.merges) {
    tables.merges.push_back(model.spellings[merge.left] + " " + model.spellings[merge.right]);
  }
  return tables;
}

Hash Tokenizer::content_hash() const {
  const TokenizerDefinition& definition = parts_->definition;
  const BpeModel& model = definition.model;
  std::string text;
  append_hash_input(text, behaviour_version, definition.uses_nfc, model.ignore_merges, model.fuse_unknown,
                    model.unknown.value_or(UINT32_MAX), start_token().value_or(UINT32_MAX),
                    end_token().value_or(UINT32_MAX));
  append_hash_input(text, model.byte_fallback, definition.spaces.in_normalizer,
                    static_cast<int>(definition.spaces.prefix), definition.spaces.splits);
  append_hash_input(text, parts_->chat.source(), parts_->tool_chat ? parts_->tool_chat->source() : "");
  for (const SplitStep& step : definition.split_steps)
    append_hash_input(text, static_cast<int>(step.kind), step.pattern);
  for (const AddedToken& token : definition.added) {
    append_hash_input(text, token.id, token.text, token.special, token.normalized, token.single_word, token.strips_left,
                      token.strips_right);
  }
  for (const std::string& spelling : model.spellings) append_hash_input(text, spelling);
  for (const Merge& merge : model.merges) append_hash_input(text, merge.left, merge.right, merge.joined);
  return sha256(text);
}

}  // namespace lullwork
