#include "core/corpus/preparing/piece_tokens.h"

#include <algorithm>

#include "core/base/text/text.h"

namespace lullwork::preparing {
namespace {

constexpr size_t max_span_bytes = 400;
constexpr size_t max_spans = 8;
constexpr std::string_view gap = " … ";

// The pieces of a document share one start token and one end token.
std::vector<Token> text_tokens(const Piece& piece, const Tokenizer& tokenizer) {
  std::vector<Token> tokens = tokenizer.document(piece.record.text);
  if (piece.record.continues && tokenizer.end_token() && !tokens.empty()) tokens.pop_back();
  if (piece.opens || tokens.empty()) return tokens;
  if (tokenizer.start_token()) {
    tokens.erase(tokens.begin());
  } else {
    tokens[0] = {.id = tokens[0].id, .scored = true};
  }
  return tokens;
}

Fate fit_to_row(std::vector<Token>& tokens, int64_t context) {
  const int64_t first_scored = std::ranges::find(tokens, true, &Token::scored) - tokens.begin();
  if (first_scored == std::ssize(tokens)) return Fate::no_answer;
  if (context == 0 || std::ssize(tokens) <= context + 1) return Fate::kept;
  if (first_scored > context) return Fate::prompt_too_long;
  // An answer without its end would teach the model never to stop, so the cut comes after a whole one.
  for (int64_t last = context; last >= first_scored; --last) {
    if (!tokens[last].scored || tokens[last + 1].scored) continue;
    const bool loses_answers = std::any_of(tokens.begin() + last + 1, tokens.end(), std::mem_fn(&Token::scored));
    tokens.resize(last + 1);
    return loses_answers ? Fate::shortened : Fate::kept;
  }
  return Fate::answer_too_long;
}

// The nearest place from `at` onwards that splits no character.
size_t character_start(std::string_view text, size_t at) {
  while (at < text.size() && (static_cast<uint8_t>(text[at]) & 0xC0) == 0x80) ++at;
  return std::min(at, text.size());
}

// The ends of a span say the most, since that is where a template's marks are.
std::string without_middle(std::string_view text) {
  if (text.size() <= max_span_bytes + gap.size()) return std::string(text);
  return formatted("{}{}{}", text.substr(0, character_start(text, max_span_bytes / 2)), gap,
                   text.substr(character_start(text, text.size() - (max_span_bytes / 2))));
}

}  // namespace

PieceTokens tokens_of(const Piece& piece, const CorpusSource& source) {
  const Record& record = piece.record;
  PieceFacts facts{.digest = piece.digest, .conversation = !record.messages.empty(), .continues = record.continues};
  std::vector<Token> tokens =
      facts.conversation ? source.tokenizer.conversation(record.messages) : text_tokens(piece, source.tokenizer);
  facts.whole_tokens = static_cast<uint32_t>(tokens.size());
  if (facts.conversation) {
    facts.fate = fit_to_row(tokens, source.context);
  } else if (record.text.empty() && piece.opens && !record.continues) {
    facts.fate = Fate::empty;
  }
  if (!facts.is_kept()) tokens.clear();
  facts.tokens = static_cast<uint32_t>(tokens.size());
  facts.scored_tokens = static_cast<uint32_t>(std::ranges::count(tokens, true, &Token::scored));
  return {facts, std::move(tokens)};
}

std::vector<SampleSpan> sample_of(const Record& record, const CorpusSource& source) {
  const size_t shown_bytes = character_start(record.text, max_span_bytes);
  const Record shown{.text = record.text.substr(0, shown_bytes),
                     .messages = record.messages,
                     .continues = record.continues || shown_bytes < record.text.size()};
  std::vector<SampleSpan> spans;
  for (const Token& token : tokens_of({shown}, source).tokens) {
    const std::string bytes = source.tokenizer.decode(std::span(&token.id, 1));
    // A character that is spread over tokens goes with the first of them.
    const size_t rest = spans.empty() ? 0 : character_start(bytes, 0);
    if (rest > 0) spans.back().text += bytes.substr(0, rest);
    if (rest == bytes.size()) continue;
    if (spans.empty() || spans.back().scored != token.scored) spans.push_back({"", token.scored});
    if (spans.size() > max_spans) break;
    spans.back().text += bytes.substr(rest);
  }
  const bool goes_on = shown.continues || spans.size() > max_spans;
  if (spans.size() > max_spans) spans.pop_back();
  for (SampleSpan& span : spans) span.text = printable(without_middle(span.text));
  if (goes_on && !spans.empty()) spans.back().text += " …";
  return spans;
}

}  // namespace lullwork::preparing
