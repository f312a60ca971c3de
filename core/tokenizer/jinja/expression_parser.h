// Parses the expressions inside tags, with the precedence that Jinja gives its operators.
#pragma once

#include "core/tokenizer/jinja/lexer.h"
#include "core/tokenizer/jinja/syntax.h"

namespace lullwork::jinja {

class ExpressionParser {
 public:
  explicit ExpressionParser(std::vector<Lexeme> lexemes) : lexemes_(std::move(lexemes)) {}

  const Lexeme& peek(size_t ahead = 0) const { return lexemes_[std::min(next_ + ahead, lexemes_.size() - 1)]; }
  // True if that lexeme is this name or symbol.
  bool sees(std::string_view word, size_t ahead = 0) const;
  bool accept(std::string_view word);
  void expect(std::string_view word);
  std::string expect(Lexeme::Kind kind);
  [[noreturn]] void refuse(std::string_view what) const;

  template <class... Children>
  Node node(NodeKind kind, std::string name, Children... children) const {
    Node parent{kind, lexemes_[next_ > 0 ? next_ - 1 : 0].line, std::move(name)};
    (adopt(parent, std::move(children)), ...);
    return parent;
  }
  Node literal(Value value) const;
  void adopt(Node& parent, Node child) const;
  int& depth() { return depth_; }

  // Reads expressions that commas separate. A loop's items leave `if` to the loop.
  Node tuple(bool allows_conditional = true);
  Node expression();
  // Reads a name, a namespace's member, or several names.
  Node target();
  // Reads a filter's name and arguments.
  Node filter(Node operand);

 private:
  Node either();
  Node both();
  Node negation();
  Node comparison();
  Node operation(size_t level);
  Node unary(bool takes_filters);
  Node primary();
  Node number();
  Node items_until(NodeKind kind, std::string_view closer);
  Node postfix(Node object);
  Node subscript(Node object);
  Node test(Node operand);
  void read_arguments(Node& call);

  std::vector<Lexeme> lexemes_;
  size_t next_ = 0;
  int depth_ = 0;
};

}  // namespace lullwork::jinja
