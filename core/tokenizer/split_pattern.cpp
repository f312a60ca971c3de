#include "core/tokenizer/split_pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <array>

#include "core/base/error.h"

namespace lullwork {
namespace {

template <class Handle>
using Pcre2Pointer = std::unique_ptr<Handle, void (*)(Handle*)>;

// Each thread needs its own PCRE2 state for matching.
struct MatchState {
  MatchState() {
    if (!match || !context) throw std::bad_alloc();
    pcre2_jit_stack_assign(context.get(), nullptr, stack.get());
  }

  Pcre2Pointer<pcre2_match_data> match{pcre2_match_data_create(1, nullptr), pcre2_match_data_free};
  Pcre2Pointer<pcre2_jit_stack> stack{pcre2_jit_stack_create(32 << 10, 64 << 20, nullptr), pcre2_jit_stack_free};
  Pcre2Pointer<pcre2_match_context> context{pcre2_match_context_create(nullptr), pcre2_match_context_free};
};

// Limits backtracking. A long run of spaces needs much of it, but only in proportion to the run's length.
uint32_t match_limit(size_t text_bytes) {
  return static_cast<uint32_t>(std::min<uint64_t>(UINT32_MAX, 100'000 + (uint64_t{32} * text_bytes)));
}

std::string pcre2_message(int code) {
  std::array<PCRE2_UCHAR, 200> message{};
  pcre2_get_error_message(code, message.data(), message.size());
  return reinterpret_cast<const char*>(message.data());
}

[[noreturn]] void refuse_syntax(std::string_view syntax) {
  fail("Its Split pattern uses \"{}\", which Lullwork cannot match exactly as tokenizers does.", printable(syntax));
}

// Returns the escape sequence at the start of the text.
std::string_view escape_at(std::string_view text) {
  const std::string_view escape = text.substr(0, 2);
  if (escape == "\\p" || escape == "\\P") {
    // Only general categories are accepted, because the libraries disagree on scripts.
    const size_t close = text.find('}');
    if (close > 5 || text[2] != '{') refuse_syntax(text.substr(0, std::min<size_t>(close, 30) + 1));
    return text.substr(0, close + 1);
  }
  const char letter = escape.back();
  const bool alphanumeric = (letter >= '0' && letter <= '9') || ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
  if (alphanumeric && std::string_view("sSdDrntf").find(letter) == std::string_view::npos) refuse_syntax(escape);
  return escape;
}

// Checks the syntax at the start of the text. Returns whether a character class is open after its first character.
bool check_syntax(std::string_view text, bool in_class) {
  if (in_class) {
    if (text.starts_with('[') || text.starts_with("&&")) refuse_syntax(text.substr(0, 2));
    return !text.starts_with(']');
  }
  constexpr std::array<std::string_view, 5> groups = {"(?:", "(?i:", "(?=", "(?!", "(?>"};
  const bool known_group = std::ranges::any_of(groups, [&](std::string_view open) { return text.starts_with(open); });
  if ((text.starts_with("(?") && !known_group) || text.starts_with("(*")) refuse_syntax(text.substr(0, 4));
  // After a counted repetition, Oniguruma reads + and ? as further repetitions, unlike PCRE2.
  if (text.starts_with("}+") || text.starts_with("}?")) refuse_syntax(text.substr(0, 2));
  return text.starts_with('[');
}

std::string in_pcre2_syntax(std::string_view source) {
  // Oniguruma's ^ and $ match at every line feed.
  std::string pattern = "(*LF)(?m)";
  bool in_class = false;
  while (!source.empty()) {
    const std::string_view item = source.starts_with('\\') ? escape_at(source) : source.substr(0, 1);
    if (item.size() == 1) in_class = check_syntax(source, in_class);
    // PCRE2's own \s also matches U+180E, which Oniguruma's does not.
    if (item == "\\s") {
      pattern += "\\p{White_Space}";
    } else if (item == "\\S") {
      pattern += "\\P{White_Space}";
    } else {
      pattern += item;
    }
    source.remove_prefix(item.size());
  }
  return pattern;
}

}  // namespace

struct SplitPattern::Compiled {
  Pcre2Pointer<pcre2_code> code;
  // False on systems that forbid just-in-time compilation.
  bool is_jit_compiled = false;
};

SplitPattern::SplitPattern(std::string_view source) {
  const std::string pattern = in_pcre2_syntax(source);
  int error = 0;
  PCRE2_SIZE error_offset = 0;
  Pcre2Pointer<pcre2_code> code(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(pattern.data()), pattern.size(),
                                              PCRE2_UTF | PCRE2_UCP, &error, &error_offset, nullptr),
                                pcre2_code_free);
  if (!code) fail("Its Split pattern is malformed: {}.", pcre2_message(error));
  uint32_t matches_nothing = 0;
  pcre2_pattern_info(code.get(), PCRE2_INFO_MATCHEMPTY, &matches_nothing);
  if (matches_nothing != 0) fail("Its Split pattern can match an empty text, which Lullwork does not support.");
  const bool is_jit_compiled = pcre2_jit_compile(code.get(), PCRE2_JIT_COMPLETE) == 0;
  compiled_ = std::make_shared<const Compiled>(Compiled{std::move(code), is_jit_compiled});
}

std::string_view SplitPattern::find(std::string_view text, size_t from) const {
  thread_local const MatchState state;
  pcre2_set_match_limit(state.context.get(), match_limit(text.size() - from));
  const auto match = compiled_->is_jit_compiled ? pcre2_jit_match : pcre2_match;
  const int result = match(compiled_->code.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), from,
                           PCRE2_NO_UTF_CHECK, state.match.get(), state.context.get());
  if (result == PCRE2_ERROR_NOMATCH) return text.substr(text.size());
  if (result < 0) fail("The tokenizer's Split pattern gave up on a text: {}.", pcre2_message(result));
  const PCRE2_SIZE* ends = pcre2_get_ovector_pointer(state.match.get());
  return text.substr(ends[0], ends[1] - ends[0]);
}

}  // namespace lullwork
