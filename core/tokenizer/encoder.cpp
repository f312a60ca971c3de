#include "core/tokenizer/encoder.h"

#include <algorithm>

#include "core/tokenizer/characters.h"

namespace lullwork {
namespace {

// The origins of the text's bytes once it is composed into `size` bytes.
std::vector<Origin> composed_origins(std::string_view text, std::span<const Origin> origins, size_t size) {
  std::vector<Origin> moved;
  for (size_t start = 0, end = 0; start < text.size(); start = end) {
    while (end < text.size() && origins[end] == origins[start]) ++end;
    moved.resize(moved.size() + composed(text.substr(start, end - start)).size(), origins[start]);
  }
  moved.resize(size, origins.back());
  return moved;
}

}  // namespace

struct Encoder::Stretch {
  std::string_view text;
  // One for each byte, or else none, and every byte is of `origin`.
  std::span<const Origin> origins;
  Origin origin = Origin::content;

  Stretch part(size_t start, size_t end) const {
    return {text.substr(start, end - start), origins.empty() ? origins : origins.subspan(start, end - start), origin};
  }
  bool is_all_markup() const { return origins.empty() ? is_markup(origin) : std::ranges::all_of(origins, is_markup); }
};

struct Encoder::Output {
  std::vector<uint32_t>& ids;
  // One for each id, if the text has an origin for each byte.
  std::vector<Origin> origins;
};

Encoder::Encoder(const TokenizerDefinition& definition, std::vector<uint32_t> reserved)
    : composes_(definition.composes),
      splitter_(definition.splitting),
      merger_(definition.model),
      reserved_(std::move(reserved)) {
  std::ranges::sort(reserved_);
  for (const std::string& spelling : definition.model.spellings) {
    bytes_.push_back(bytes_of_spelling(spelling).value_or(spelling));
  }
  for (AddedToken token : definition.added) {
    if (token.id >= bytes_.size()) bytes_.resize(token.id + 1);
    if (bytes_[token.id].empty()) bytes_[token.id] = token.text;
    if (token.normalised && composes_) token.text = composed(token.text);
    (token.normalised ? normalised_tokens_ : raw_tokens_).add(token);
  }
}

void Encoder::append(std::string_view text, Origin origin, std::vector<uint32_t>& ids) const {
  Output output{ids};
  find_added(raw_tokens_, &Encoder::normalise, {text, {}, origin}, output);
}

std::vector<Token> Encoder::encode(const MarkedText& text) const {
  std::vector<uint32_t> ids;
  Output output{ids};
  find_added(raw_tokens_, &Encoder::normalise, {text.text, text.origins}, output);
  std::vector<Token> tokens(ids.size());
  for (size_t at = 0; at < ids.size(); ++at) tokens[at] = {.id = ids[at], .scored = is_scored(output.origins[at])};
  return tokens;
}

std::string Encoder::reserved_token_in(std::string_view text) const {
  for (const AddedTokenFinder* const finder : {&raw_tokens_, &normalised_tokens_}) {
    for (auto found = finder->find(text, 0); found.token != nullptr; found = finder->find(text, found.end)) {
      if (std::ranges::binary_search(reserved_, found.token->id)) return found.token->text;
    }
  }
  return "";
}

void Encoder::find_added(const AddedTokenFinder& finder, Stage next, const Stretch& stretch, Output& output) const {
  const std::string_view text = stretch.text;
  size_t done = 0;
  for (auto found = finder.find(text, 0); found.token != nullptr; found = finder.find(text, found.end)) {
    const AddedToken& token = *found.token;
    if (!stretch.part(found.start, found.end).is_all_markup() && std::ranges::binary_search(reserved_, token.id)) {
      continue;
    }
    std::string_view before = text.substr(done, std::max(done, found.start) - done);
    if (token.strips_left) before = without_trailing(before, is_white_space);
    if (!before.empty()) (this->*next)(stretch.part(done, done + before.size()), output);
    output.ids.push_back(token.id);
    if (!stretch.origins.empty()) output.origins.push_back(stretch.origins[found.end - 1]);
    done =
        token.strips_right ? text.size() - without_leading(text.substr(found.end), is_white_space).size() : found.end;
  }
  if (done < text.size()) (this->*next)(stretch.part(done, text.size()), output);
}

void Encoder::normalise(const Stretch& stretch, Output& output) const {
  if (!composes_) return find_added(normalised_tokens_, &Encoder::merge_words, stretch, output);
  const std::string text = composed(stretch.text);
  std::vector<Origin> origins;
  if (!stretch.origins.empty()) origins = composed_origins(stretch.text, stretch.origins, text.size());
  find_added(normalised_tokens_, &Encoder::merge_words, {text, origins, stretch.origin}, output);
}

void Encoder::merge_words(const Stretch& stretch, Output& output) const {
  splitter_.split(stretch.text, [&](std::string_view word, size_t end) {
    const size_t first = output.ids.size();
    merger_.append_tokens(word, output.ids);
    if (stretch.origins.empty()) return;
    output.origins.resize(output.ids.size());
    // From the word's end, since a space may have been put before it.
    for (size_t at = output.ids.size(); at-- > first;) {
      output.origins[at] = stretch.origins[std::max<size_t>(end, 1) - 1];
      end -= std::min(end, bytes_of(output.ids[at]).size());
    }
  });
}

}  // namespace lullwork
