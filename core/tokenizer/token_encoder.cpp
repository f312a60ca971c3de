#include "core/tokenizer/token_encoder.h"

#include <algorithm>

#include "core/tokenizer/characters.h"

namespace lullwork {
namespace {

// Returns an origin for each byte of the text's NFC form, which has `size` bytes.
std::vector<TextOrigin> nfc_origins(std::string_view text, std::span<const TextOrigin> origins, size_t size) {
  std::vector<TextOrigin> moved;
  for (size_t start = 0, end = 0; start < text.size(); start = end) {
    while (end < text.size() && origins[end] == origins[start]) ++end;
    moved.resize(moved.size() + to_nfc(text.substr(start, end - start)).size(), origins[start]);
  }
  moved.resize(size, origins.back());
  return moved;
}

}  // namespace

struct TokenEncoder::Segment {
  std::string_view text;
  // This has an origin for each byte. If it is empty, every byte has `origin`.
  std::span<const TextOrigin> origins;
  TextOrigin origin = TextOrigin::content;

  Segment part(size_t start, size_t end) const {
    return {text.substr(start, end - start), origins.empty() ? origins : origins.subspan(start, end - start), origin};
  }
  bool is_all_markup() const { return origins.empty() ? is_markup(origin) : std::ranges::all_of(origins, is_markup); }
};

struct TokenEncoder::Output {
  std::vector<uint32_t>& ids;
  // This has an origin for each id, but only if the text has one for each byte.
  std::vector<TextOrigin> origins;
};

TokenEncoder::TokenEncoder(const TokenizerDefinition& definition, std::vector<uint32_t> reserved)
    : uses_nfc_(definition.uses_nfc),
      pre_tokenizer_(definition.split_steps),
      merger_(definition.model),
      reserved_(std::move(reserved)) {
  std::ranges::sort(reserved_);
  for (const std::string& spelling : definition.model.spellings) {
    bytes_.push_back(bytes_of_spelling(spelling).value_or(spelling));
  }
  for (AddedToken token : definition.added) {
    if (token.id >= bytes_.size()) bytes_.resize(token.id + 1);
    if (bytes_[token.id].empty()) bytes_[token.id] = token.text;
    if (token.normalized && uses_nfc_) token.text = to_nfc(token.text);
    (token.normalized ? normalized_tokens_ : raw_tokens_).add(token);
  }
}

void TokenEncoder::append(std::string_view text, TextOrigin origin, std::vector<uint32_t>& ids) const {
  Output output{ids};
  find_added(raw_tokens_, &TokenEncoder::normalize, {text, {}, origin}, output);
}

std::vector<Token> TokenEncoder::encode(const MarkedText& text) const {
  std::vector<uint32_t> ids;
  Output output{ids};
  find_added(raw_tokens_, &TokenEncoder::normalize, {text.text, text.origins}, output);
  std::vector<Token> tokens(ids.size());
  for (size_t i = 0; i < ids.size(); ++i) tokens[i] = {.id = ids[i], .scored = is_scored(output.origins[i])};
  return tokens;
}

std::string TokenEncoder::reserved_token_in(std::string_view text) const {
  for (const AddedTokenFinder* const finder : {&raw_tokens_, &normalized_tokens_}) {
    for (auto found = finder->find(text, 0); found.token != nullptr; found = finder->find(text, found.end)) {
      if (std::ranges::binary_search(reserved_, found.token->id)) return found.token->text;
    }
  }
  return "";
}

void TokenEncoder::find_added(const AddedTokenFinder& finder, Stage next, const Segment& segment,
                              Output& output) const {
  const std::string_view text = segment.text;
  size_t done = 0;
  for (auto found = finder.find(text, 0); found.token != nullptr; found = finder.find(text, found.end)) {
    const AddedToken& token = *found.token;
    if (!segment.part(found.start, found.end).is_all_markup() && std::ranges::binary_search(reserved_, token.id)) {
      continue;
    }
    std::string_view before = text.substr(done, std::max(done, found.start) - done);
    if (token.strips_left) before = without_trailing(before, is_white_space);
    if (!before.empty()) (this->*next)(segment.part(done, done + before.size()), output);
    output.ids.push_back(token.id);
    if (!segment.origins.empty()) output.origins.push_back(segment.origins[found.end - 1]);
    done =
        token.strips_right ? text.size() - without_leading(text.substr(found.end), is_white_space).size() : found.end;
  }
  if (done < text.size()) (this->*next)(segment.part(done, text.size()), output);
}

void TokenEncoder::normalize(const Segment& segment, Output& output) const {
  if (!uses_nfc_) return find_added(normalized_tokens_, &TokenEncoder::merge_words, segment, output);
  const std::string text = to_nfc(segment.text);
  std::vector<TextOrigin> origins;
  if (!segment.origins.empty()) origins = nfc_origins(segment.text, segment.origins, text.size());
  find_added(normalized_tokens_, &TokenEncoder::merge_words, {text, origins, segment.origin}, output);
}

void TokenEncoder::merge_words(const Segment& segment, Output& output) const {
  pre_tokenizer_.split(segment.text, [&](std::string_view word, size_t end) {
    const size_t first = output.ids.size();
    merger_.append_tokens(word, output.ids);
    if (segment.origins.empty()) return;
    output.origins.resize(output.ids.size());
    // The tokens are matched to bytes from the word's end, because a space may have been added at its start.
    for (size_t i = output.ids.size(); i-- > first;) {
      output.origins[i] = segment.origins[std::max<size_t>(end, 1) - 1];
      end -= std::min(end, bytes_of(output.ids[i]).size());
    }
  });
}

}  // namespace lullwork
