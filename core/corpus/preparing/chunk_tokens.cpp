#include "core/corpus/preparing/chunk_tokens.h"

#include <algorithm>

#include "core/base/text/text.h"

namespace lullwork::preparing {
namespace {

constexpr size_t max_span_bytes = 400;
constexpr size_t max_spans = 8;
constexpr std::string_view ellipsis = " … ";

// The chunks of a document share one start token and one end token.
std::vector<Token> text_tokens(const Chunk& chunk, const Tokenizer& tokenizer) {
  std::vector<Token> tokens = tokenizer.document(chunk.record.text);
  if (chunk.record.continues && tokenizer.end_token() && !tokens.empty()) tokens.pop_back();
  if (chunk.opens || tokens.empty()) return tokens;
  if (tokenizer.start_token()) {
    tokens.erase(tokens.begin());
  } else {
    tokens[0] = {.id = tokens[0].id, .scored = true};
  }
  return tokens;
}

ChunkOutcome fit_to_row(std::vector<Token>& tokens, int64_t context) {
  const int64_t first_scored = std::ranges::find(tokens, true, &Token::scored) - tokens.begin();
  if (first_scored == std::ssize(tokens)) return ChunkOutcome::no_answer;
  if (context == 0 || std::ssize(tokens) <= context + 1) return ChunkOutcome::kept;
  if (first_scored > context) return ChunkOutcome::prompt_too_long;
  // An answer without its end would teach the model never to stop, so the cut comes after a whole one.
  for (int64_t last = context; last >= first_scored; --last) {
    if (!tokens[last].scored || tokens[last + 1].scored) continue;
    const bool loses_answers = std::any_of(tokens.begin() + last + 1, tokens.end(), std::mem_fn(&Token::scored));
    tokens.resize(last + 1);
    return loses_answers ? ChunkOutcome::shortened : ChunkOutcome::kept;
  }
  return ChunkOutcome::answer_too_long;
}

// A preference pair is two documents that stay together in one row, and is never shortened.
ChunkOutcome append_rejected(std::vector<Token>& tokens, const std::vector<Token>& rejected, int64_t context) {
  const auto has_answer = [](const std::vector<Token>& side) { return std::ranges::any_of(side, &Token::scored); };
  const bool has_answers = has_answer(tokens) && has_answer(rejected);
  tokens.insert(tokens.end(), rejected.begin(), rejected.end());
  if (!has_answers) return ChunkOutcome::no_answer;
  return context == 0 || std::ssize(tokens) <= context + 1 ? ChunkOutcome::kept : ChunkOutcome::answer_too_long;
}

// Returns the first offset at or after `pos` that does not split a character.
size_t character_start(std::string_view text, size_t pos) {
  while (pos < text.size() && (static_cast<uint8_t>(text[pos]) & 0xC0) == 0x80) ++pos;
  return std::min(pos, text.size());
}

// Shortens a span by cutting out its middle, because a template's markup is at its ends.
std::string without_middle(std::string_view text) {
  if (text.size() <= max_span_bytes + ellipsis.size()) return std::string(text);
  return formatted("{}{}{}", text.substr(0, character_start(text, max_span_bytes / 2)), ellipsis,
                   text.substr(character_start(text, text.size() - (max_span_bytes / 2))));
}

}  // namespace

ChunkTokens tokens_of(const Chunk& chunk, const CorpusSource& source) {
  const Record& record = chunk.record;
  ChunkInfo info{.digest = chunk.digest, .conversation = !record.messages.empty(), .continues = record.continues};
  std::vector<Token> tokens;
  try {
    tokens = info.conversation ? source.tokenizer.conversation(record.messages) : text_tokens(chunk, source.tokenizer);
    if (!record.rejected.empty())
      info.outcome = append_rejected(tokens, source.tokenizer.conversation(record.rejected), source.context);
  } catch (const UnsuitableConversation& error) {
    info.outcome = ChunkOutcome::unsuitable;
    return {info, {}, error.what()};
  }
  info.whole_tokens = static_cast<uint32_t>(tokens.size());
  if (info.conversation && record.rejected.empty()) {
    info.outcome = fit_to_row(tokens, source.context);
  } else if (!info.conversation && record.text.empty() && chunk.opens && !record.continues) {
    info.outcome = ChunkOutcome::empty;
  }
  if (!info.is_kept()) tokens.clear();
  info.tokens = static_cast<uint32_t>(tokens.size());
  info.scored_tokens = static_cast<uint32_t>(std::ranges::count(tokens, true, &Token::scored));
  return {info, std::move(tokens)};
}

std::vector<SampleSpan> sample_of(const Record& record, const CorpusSource& source) {
  const size_t shown_bytes = character_start(record.text, max_span_bytes);
  const Record shown{.text = record.text.substr(0, shown_bytes),
                     .messages = record.messages,
                     .continues = record.continues || shown_bytes < record.text.size(),
                     .rejected = record.rejected};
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
  const bool is_truncated = shown.continues || spans.size() > max_spans;
  if (spans.size() > max_spans) spans.pop_back();
  for (SampleSpan& span : spans) span.text = printable(without_middle(span.text));
  if (is_truncated && !spans.empty()) spans.back().text += " …";
  return spans;
}

}  // namespace lullwork::preparing
