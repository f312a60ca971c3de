#include "core/tokenizer/pre_tokenizer.h"

#include "core/tokenizer/characters.h"

namespace lullwork {
namespace {

using Kind = SplitStep::Kind;

// Llama 3 and Qwen differ only in how many digits make a word.
SplitStep pattern_with_numbers(const std::string& number) {
  return {Kind::around_matches, R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|)" + number +
                                    R"(| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)"};
}

// GPT-4o and Mistral's Tekken begin a new word at a capital letter.
SplitStep pattern_with_cases(const std::string& suffix, const std::string& number) {
  const std::string lead = R"([^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}])";
  const std::string lower = R"([\p{Ll}\p{Lm}\p{Lo}\p{M}])";
  return {Kind::around_matches, lead + "*" + lower + "+" + suffix + "|" + lead + "+" + lower + "*" + suffix + "|" +
                                    number + R"(| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+)"};
}

}  // namespace

PreTokenizer::PreTokenizer(std::vector<SplitStep> steps) : steps_(std::move(steps)) {
  for (const SplitStep& step : steps_) {
    const bool matches = step.kind == Kind::around_matches || step.kind == Kind::only_matches;
    patterns_.push_back(matches ? std::optional(SplitPattern(step.pattern)) : std::nullopt);
  }
}

std::string PreTokenizer::name() const {
  // Each of these patterns matches all of a text, so it makes no difference whether the rest would be kept.
  std::vector<SplitStep> own = steps_;
  for (SplitStep& step : own) step.kind = step.kind == Kind::only_matches ? Kind::around_matches : step.kind;
  const auto has_steps = [&](std::initializer_list<SplitStep> steps) { return std::ranges::equal(own, steps); };
  const SplitStep gpt2{Kind::around_matches, std::string(gpt2_pattern)};
  if (steps_.empty()) return "none";
  if (has_steps({gpt2})) return "gpt-2";
  if (has_steps({{Kind::around_each_digit}, gpt2})) return "smollm";
  if (has_steps({pattern_with_numbers("\\p{N}{1,3}")})) return "llama-bpe";
  if (has_steps({pattern_with_cases("(?i:'s|'t|'re|'ve|'m|'ll|'d)?", "\\p{N}{1,3}")})) return "gpt-4o";
  if (has_steps({pattern_with_cases("", "\\p{N}")})) return "tekken";
  return has_steps({pattern_with_numbers("\\p{N}")}) ? "qwen2" : "other";
}

void PreTokenizer::apply_step(size_t step, std::string_view piece, size_t end, const Sink& sink) const {
  if (piece.empty()) return;
  if (step == steps_.size()) {
    sink(piece, end);
  } else if (const std::optional<SplitPattern>& pattern = patterns_[step]) {
    split_by_pattern(step, *pattern, piece, end, sink);
  } else if (steps_[step].kind != Kind::add_leading_space) {
    split_digits(step, piece, end, sink);
  } else if (piece.starts_with(' ')) {
    apply_step(step + 1, piece, end, sink);
  } else {
    apply_step(step + 1, std::string(1, ' ').append(piece), end, sink);
  }
}

void PreTokenizer::split_by_pattern(size_t step, const SplitPattern& pattern, std::string_view piece, size_t end,
                                    const Sink& sink) const {
  const char* const piece_end = piece.data() + piece.size();
  const auto emit = [&](std::string_view part) {
    apply_step(step + 1, part, end - (piece_end - (part.data() + part.size())), sink);
  };
  while (!piece.empty()) {
    const std::string_view text = piece.substr(0, well_formed_length(piece));
    for (size_t i = 0; i < text.size();) {
      const std::string_view match = pattern.find(text, i);
      const size_t start = match.data() - text.data();
      if (start > i && steps_[step].kind == Kind::around_matches) emit(text.substr(i, start - i));
      emit(match);
      i = start + match.size();
    }
    // A byte that is not valid UTF-8 becomes a word of its own.
    const std::string_view stray = piece.substr(text.size(), 1);
    emit(stray);
    piece.remove_prefix(text.size() + stray.size());
  }
}

void PreTokenizer::split_digits(size_t step, std::string_view piece, size_t end, const Sink& sink) const {
  const bool each_digit = steps_[step].kind == Kind::around_each_digit;
  size_t start = 0;
  bool in_number = false;
  for (size_t i = 0; i < piece.size();) {
    const Character next = first_character(piece.substr(i));
    const bool digit = is_numeric(next.code);
    if (digit != in_number || (digit && each_digit)) {
      apply_step(step + 1, piece.substr(start, i - start), end - (piece.size() - i), sink);
      start = i;
    }
    in_number = digit;
    i += next.length;
  }
  apply_step(step + 1, piece.substr(start), end, sink);
}

}  // namespace lullwork
