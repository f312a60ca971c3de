#include "core/tokenizer/jinja_digest.h"

#include "core/base/text/text.h"
#include "core/crypto/sha256.h"
#include "core/tokenizer/characters.h"
#include "core/tokenizer/chat_template.h"

namespace lullwork {
namespace {

constexpr std::string_view jinja_blanks = " \t\n";
constexpr std::string_view system_start = "<|im_start|>system\n";
constexpr std::string_view system_end = "<|im_end|>\n";

// Writes a literal with its length in front, so that no text can be mistaken for code.
std::string length_prefixed(std::string_view text) { return formatted("\"{}:{}\"", text.size(), text); }

bool is_name_letter(char letter) {
  return letter == '_' || (letter >= '0' && letter <= '9') || ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

bool consume_prefix(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

void skip_blanks(std::string_view& text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(jinja_blanks)));
}

// Rewrites a template in a canonical form. Two templates with the same canonical form render the same text.
class JinjaCanonicalizer {
 public:
  explicit JinjaCanonicalizer(std::string_view source) : rest_(source) {
    while (!rest_.empty()) {
      read_text();
      if (consume_prefix(rest_, "{#")) read_comment();
      if (consume_prefix(rest_, "{%")) read_tag("{%", "%}");
      if (consume_prefix(rest_, "{{")) read_tag("{{", "}}");
    }
  }

  const std::string& program() const { return program_; }
  const std::string& default_system() const { return default_system_; }

 private:
  void read_text() {
    size_t end = rest_.find('{');
    while (end < rest_.size() - 1 && std::string_view("{%#").find(rest_[end + 1]) == std::string_view::npos) {
      end = rest_.find('{', end + 1);
    }
    std::string_view text = rest_.substr(0, end < rest_.size() - 1 ? end : rest_.size());
    rest_.remove_prefix(text.size());
    if (rest_.size() > 2 && rest_[2] == '-') text = text.substr(0, text.find_last_not_of(jinja_blanks) + 1);
    if (!text.empty()) program_ += length_prefixed(text);
  }

  // A comment can still change the white space around it.
  void read_comment() {
    const std::string_view comment = rest_.substr(0, rest_.find("#}"));
    rest_.remove_prefix(comment.size());
    program_ += comment.starts_with('+') ? "{#+" : "{#";
    if (comment.ends_with('+')) program_ += '+';
    if (consume_prefix(rest_, "#}")) program_ += "#}";
    if (comment.size() > 1 && comment.ends_with('-')) skip_blanks(rest_);
  }

  void read_tag(std::string_view open, const std::string& close) {
    program_ += open;
    consume_prefix(rest_, "-");
    for (skip_blanks(rest_); !rest_.empty();) {
      const bool strips = consume_prefix(rest_, "-" + close);
      if (strips || consume_prefix(rest_, close)) {
        program_ += close;
        if (strips) skip_blanks(rest_);
        return;
      }
      read_code();
    }
  }

  void read_code() {
    const char letter = rest_[0];
    if (letter == '\'' || letter == '"') return read_literal();
    if (jinja_blanks.find(letter) == std::string_view::npos) {
      program_ += letter;
      return rest_.remove_prefix(1);
    }
    skip_blanks(rest_);
    if (!rest_.empty() && is_name_letter(rest_[0]) && is_name_letter(program_.back())) program_ += ' ';
  }

  void read_literal() {
    const std::string_view quote = rest_.substr(0, 1);
    rest_.remove_prefix(1);
    std::string text;
    while (!rest_.empty() && !consume_prefix(rest_, quote)) {
      const bool escaped = rest_.size() > 1 && consume_prefix(rest_, "\\");
      const size_t known = escaped ? std::string_view("nt\\'\"").find(rest_[0]) : std::string_view::npos;
      // An unknown escape leaves a backslash in the result, so that the template matches no known one.
      if (escaped && known == std::string_view::npos) program_ += '\\';
      text += known == std::string_view::npos ? rest_[0] : std::string_view("\n\t\\'\"")[known];
      rest_.remove_prefix(1);
    }
    if (default_system_.empty() && text.starts_with(system_start) && text.ends_with(system_end)) {
      default_system_ = text.substr(system_start.size(), text.size() - system_start.size() - system_end.size());
    }
    program_ += length_prefixed(text);
  }

  std::string_view rest_;
  std::string program_;
  std::string default_system_;
};

}  // namespace

JinjaDigest digest_of_jinja(std::string_view source) {
  // Jinja reads every line ending as a line feed, and drops one at the very end.
  std::string text = with_all_replaced(with_all_replaced(source, "\r\n", "\n"), "\r", "\n");
  if (text.ends_with('\n')) text.pop_back();
  const JinjaCanonicalizer canonicalizer(text);
  JinjaDigest digest{.default_system = canonicalizer.default_system()};

  std::string program = canonicalizer.program();
  if (!digest.default_system.empty()) {
    const std::string turn = formatted("{}{}{}", system_start, digest.default_system, system_end);
    program = with_all_replaced(with_all_replaced(program, length_prefixed(turn), "$TURN"),
                                length_prefixed(digest.default_system), "$SYSTEM");
  }
  program = with_all_replaced(program, formatted("+{}+{}}}}}", length_prefixed("<|im_end|>"), length_prefixed("\n")),
                              formatted("+{}}}}}", length_prefixed(system_end)));
  for (const std::string_view key : {"role", "content"}) {
    program = with_all_replaced(program, formatted("[{}]", length_prefixed(key)), formatted(".{}", key));
  }

  std::string_view rest = program;
  const std::string pin = formatted("{{%set date_string={}%}}", length_prefixed(llama_date));
  digest.pins_date = consume_prefix(rest, pin);
  digest.opens_with_bos = consume_prefix(rest, "{{bos_token}}");
  digest.hash = sha256(rest).hex().substr(0, 24);
  return digest;
}

}  // namespace lullwork
