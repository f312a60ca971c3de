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
  // True if nothing comes before this segment in the text.
  bool is_first = true;

  Segment part(size_t start, size_t end) const {
    return {text.substr(start, end - start), origins.empty() ? origins : origins.subspan(start, end - start), origin,
            is_first && start == 0};
  }
  bool is_all_markup() const { return origins.empty() ? is_markup(origin) : std::ranges::all_of(origins, is_markup); }
};

struct TokenEncoder::Output {
  std::vector<uint32_t>& ids;
  // This has an origin for each id, but only if the text has one for each byte.
  std::vector<TextOrigin> origins;
};

namespace {

// Reads a token that spells bytes: a byte-level one, or one such as <0x0A> in a vocabulary with byte fallback.
std::string raw_bytes_of(const std::string& spelling, bool has_byte_fallback) {
  const std::optional<uint8_t> byte = has_byte_fallback ? fallback_byte(spelling) : std::nullopt;
  return byte ? std::string(1, static_cast<char>(*byte)) : bytes_of_spelling(spelling).value_or(spelling);
}

}  // namespace

TokenEncoder::TokenEncoder(const TokenizerDefinition& definition, std::vector<uint32_t> reserved)
    : uses_nfc_(definition.uses_nfc),
      pre_tokenizer_(definition.split_steps),
      merger_(definition.model),
      reserved_(std::move(reserved)) {
  std::ranges::sort(reserved_);
  if (definition.model.byte_fallback) spaces_ = definition.spaces;
  for (const std::string& spelling : definition.model.spellings) {
    if (!spaces_ || fallback_byte(spelling)) {
      bytes_.push_back(raw_bytes_of(spelling, spaces_.has_value()));
      widths_.push_back(static_cast<uint32_t>(bytes_.back().size()));
      continue;
    }
    bytes_.push_back(with_all_replaced(spelling, space_mark, " "));
    widths_.push_back(static_cast<uint32_t>(spelling.size()));
    for (size_t i = spelling.find(space_mark, 1); i != std::string::npos && !spaces_->splits;
         i = spelling.find(space_mark, i + 1))
      joins_next_mark_[static_cast<uint8_t>(spelling[i - 1])] = true;
  }
  for (AddedToken token : definition.added) {
    if (token.id >= bytes_.size()) bytes_.resize(token.id + 1);
    if (bytes_[token.id].empty()) bytes_[token.id] = token.text;
    if (token.normalized && uses_nfc_) token.text = to_nfc(token.text);
    if (token.normalized && definition.spaces.in_normalizer)
      mark_spaces({std::string(token.text)}, [&](const Segment& marked) { token.text = marked.text; });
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
  if (spaces_ && spaces_->in_normalizer)
    return mark_spaces(segment, [&](const Segment& marked) {
      find_added(normalized_tokens_, &TokenEncoder::merge_words, marked, output);
    });
  if (!uses_nfc_) return find_added(normalized_tokens_, &TokenEncoder::merge_words, segment, output);
  const std::string text = to_nfc(segment.text);
  std::vector<TextOrigin> origins;
  if (!segment.origins.empty()) origins = nfc_origins(segment.text, segment.origins, text.size());
  find_added(normalized_tokens_, &TokenEncoder::merge_words, {text, origins, segment.origin}, output);
}

void TokenEncoder::mark_spaces(const Segment& segment, const std::function<void(const Segment&)>& then) const {
  const SpaceMarking spaces = spaces_.value_or(SpaceMarking());
  const bool wants_prefix = spaces.prefix == SpaceMarking::Prefix::always ||
                            (spaces.prefix == SpaceMarking::Prefix::first && segment.is_first);
  const bool has_prefix = segment.text.starts_with(' ') || segment.text.starts_with(space_mark);
  std::string text(wants_prefix && (spaces.in_normalizer || !has_prefix) ? space_mark : "");
  std::vector<TextOrigin> origins;
  for (size_t i = 0; i < segment.text.size(); ++i) {
    text += segment.text[i] == ' ' ? space_mark : segment.text.substr(i, 1);
    if (!segment.origins.empty()) origins.resize(text.size(), segment.origins[i]);
  }
  then({text, origins, segment.origin});
}

void TokenEncoder::merge_words(const Segment& segment, Output& output) const {
  if (!spaces_)
    return pre_tokenizer_.split(segment.text,
                                [&](std::string_view word, size_t end) { merge_word(segment, word, end, output); });
  if (spaces_->in_normalizer) return merge_marked_words(segment, output);
  mark_spaces(segment, [&](const Segment& marked) { merge_marked_words(marked, output); });
}

void TokenEncoder::merge_marked_words(const Segment& segment, Output& output) const {
  const std::string_view text = segment.text;
  for (size_t start = 0, end = 0; start < text.size(); start = end) {
    do {
      end = std::min(text.find(space_mark, end + 1), text.size());
    } while (end < text.size() && joins_next_mark_[static_cast<uint8_t>(text[end - 1])]);
    merge_word(segment, text.substr(start, end - start), end, output);
  }
}

void TokenEncoder::merge_word(const Segment& segment, std::string_view word, size_t end, Output& output) const {
  const size_t first = output.ids.size();
  merger_.append_tokens(word, output.ids);
  if (segment.origins.empty()) return;
  output.origins.resize(output.ids.size());
  // The tokens are matched to bytes from the word's end, because a space may have been added at its start.
  for (size_t i = output.ids.size(); i-- > first;) {
    const size_t last = std::max<size_t>(end, 1) - 1;
    end -= std::min<size_t>(end, widths_[output.ids[i]]);
    const auto covered = segment.origins.subspan(std::min(end, last), last + 1 - std::min(end, last));
    output.origins[i] = std::ranges::any_of(covered, is_scored) ? as_scored(covered.back()) : covered.back();
  }
}

}  // namespace lullwork
