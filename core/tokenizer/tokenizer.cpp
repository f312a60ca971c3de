#include "core/tokenizer/tokenizer.h"

#include "core/base/text/text.h"
#include "core/crypto/sha256.h"
#include "core/tokenizer/tokenizer_parts.h"

namespace lullwork {
namespace {

// Raise it whenever the same files come to give other tokens.
constexpr int behaviour_version = 1;

std::vector<Token> as_document(std::vector<Token> tokens) {
  if (!tokens.empty()) tokens.front() = {.id = tokens.front().id, .starts_document = true};
  return tokens;
}

// Each value comes after its length, so that no two lists read alike.
template <class... Values>
void describe(std::string& description, const Values&... values) {
  for (const std::string& text : {formatted("{}", values)...}) {
    description.append(std::to_string(text.size())).append(":").append(text);
  }
  description += '\n';
}

}  // namespace

int64_t Tokenizer::size() const { return parts_->encoder.size(); }

std::optional<uint32_t> Tokenizer::start_token() const { return parts_->start; }

std::optional<uint32_t> Tokenizer::end_token() const { return parts_->end; }

std::vector<uint32_t> Tokenizer::stop_tokens() const { return parts_->stops; }

std::vector<uint32_t> Tokenizer::encode(std::string_view text) const {
  std::vector<uint32_t> ids;
  ids.reserve(text.size() / 3);
  parts_->encoder.append(text, Origin::markup, ids);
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
  parts_->encoder.append(text, Origin::content, ids);
  if (const auto end = end_token()) ids.push_back(*end);
  std::vector<Token> tokens(ids.size());
  for (size_t at = 0; at < ids.size(); ++at) tokens[at] = {.id = ids[at], .scored = true};
  return as_document(std::move(tokens));
}

std::vector<Token> Tokenizer::conversation(const Conversation& messages) const {
  return as_document(parts_->encoder.encode(render(parts_->chat, messages, false)));
}

bool Tokenizer::omits_reasoning(const Conversation& messages) const {
  return lullwork::omits_reasoning(parts_->chat, messages);
}

std::string Tokenizer::special_token_in(std::string_view text) const { return parts_->encoder.reserved_token_in(text); }

std::vector<uint32_t> Tokenizer::prompt(std::string_view text) const {
  std::vector<uint32_t> ids = encode(text);
  if (const auto start = start_token(); start && (ids.empty() || ids.front() != *start))
    ids.insert(ids.begin(), *start);
  if (!ids.empty()) return ids;
  // In training, a text comes after the end of another.
  if (const auto end = end_token()) return {*end};
  ids = encode("\n");
  return ids.empty() ? std::vector<uint32_t>{0} : ids;
}

std::vector<uint32_t> Tokenizer::prompt(const Conversation& messages) const {
  const std::vector<Token> tokens = parts_->encoder.encode(render(parts_->chat, messages, true));
  std::vector<uint32_t> ids(tokens.size());
  for (size_t at = 0; at < ids.size(); ++at) ids[at] = tokens[at].id;
  return ids;
}

std::string Tokenizer::chat_template_source() const { return parts_->chat.source; }

TokenizerTables Tokenizer::tables() const {
  const BpeModel& model = parts_->definition.model;
  TokenizerTables tables{.entries = std::vector<TokenizerTables::Entry>(size()),
                         .splitting = parts_->encoder.splitting()};
  for (size_t id = 0; id < model.spellings.size(); ++id) tables.entries[id].spelling = model.spellings[id];
  for (const AddedToken& token : parts_->definition.added) tables.entries[token.id] = {token.text, true, token.special};
  tables.merges.reserve(model.merges.size());
  for (const Merge& merge : model.merges) {
    tables.merges.push_back(model.spellings[merge.left] + " " + model.spellings[merge.right]);
  }
  return tables;
}

std::string Tokenizer::fingerprint() const {
  const TokenizerDefinition& definition = parts_->definition;
  const BpeModel& model = definition.model;
  std::string text;
  describe(text, behaviour_version, definition.composes, model.whole_words_first, model.fuse_unknown,
           model.unknown.value_or(UINT32_MAX), start_token().value_or(UINT32_MAX), end_token().value_or(UINT32_MAX));
  describe(text, parts_->chat.source, parts_->chat.opening);
  for (const SplitStep& step : definition.splitting) describe(text, static_cast<int>(step.kind), step.pattern);
  for (const AddedToken& token : definition.added) {
    describe(text, token.id, token.text, token.special, token.normalised, token.single_word, token.strips_left,
             token.strips_right);
  }
  for (const std::string& spelling : model.spellings) describe(text, spelling);
  for (const Merge& merge : model.merges) describe(text, merge.left, merge.right, merge.joined);
  return sha256(text);
}

}  // namespace lullwork
