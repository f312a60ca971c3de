#include "core/tokenizer/jinja/expression_parser.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace lullwork::jinja {
namespace {

// The levels are in the order of rising precedence.
constexpr std::array<std::array<std::string_view, 4>, 4> operator_levels = {
    {{"+", "-"}, {"~"}, {"*", "/", "//", "%"}, {"**"}}};

}  // namespace

bool ExpressionParser::sees(std::string_view word, size_t ahead) const {
  const Lexeme& lexeme = peek(ahead);
  return (lexeme.kind == Lexeme::Kind::name || lexeme.kind == Lexeme::Kind::symbol) && lexeme.text == word;
}

bool ExpressionParser::accept(std::string_view word) {
  if (!sees(word)) return false;
  ++next_;
  return true;
}

void ExpressionParser::expect(std::string_view word) {
  if (!accept(word)) refuse(formatted("\"{}\" is missing.", word));
}

std::string ExpressionParser::expect(Lexeme::Kind kind) {
  if (peek().kind == kind) return lexemes_[next_++].text;
  if (peek().text.empty()) refuse("The tag ends too early.");
  refuse(formatted("\"{}\" is not understood here.", printable(peek().text.substr(0, 40))));
}

void ExpressionParser::refuse(std::string_view what) const { fail<TemplateError>("Line {}: {}", peek().line, what); }

Node ExpressionParser::literal(Value value) const {
  Node result = node(NodeKind::literal, "");
  result.literal = std::move(value);
  return result;
}

void ExpressionParser::adopt(Node& parent, Node child) const {
  parent.height = std::max(parent.height, child.height + 1);
  if (parent.height > max_depth) refuse(formatted("It is nested more than {} levels deep.", max_depth));
  parent.children.push_back(std::move(child));
}

Node ExpressionParser::tuple(bool allows_conditional) {
  Node first = allows_conditional ? expression() : either();
  if (!sees(",")) return first;
  Node result = node(NodeKind::tuple, "", std::move(first));
  while (accept(",") && !sees(")") && peek().kind != Lexeme::Kind::tag_end)
    adopt(result, allows_conditional ? expression() : either());
  return result;
}

Node ExpressionParser::expression() {
  const DepthGuard guard(depth_);
  Node value = either();
  while (accept("if")) {
    Node condition = either();
    Node otherwise = accept("else") ? expression() : literal({});
    value = node(NodeKind::conditional, "", std::move(condition), std::move(value), std::move(otherwise));
  }
  return value;
}

Node ExpressionParser::target() {
  const bool is_bracketed = accept("(");
  Node result = node(NodeKind::variable, expect(Lexeme::Kind::name));
  if (!is_bracketed && accept(".")) return node(NodeKind::attribute, expect(Lexeme::Kind::name), std::move(result));
  if (sees(",")) result = node(NodeKind::tuple, "", std::move(result));
  while (accept(",")) adopt(result, node(NodeKind::variable, expect(Lexeme::Kind::name)));
  if (is_bracketed) expect(")");
  return result;
}

Node ExpressionParser::either() {
  Node left = both();
  if (sees("or")) left = node(NodeKind::either, "", std::move(left));
  while (accept("or")) adopt(left, both());
  return left;
}

Node ExpressionParser::both() {
  Node left = negation();
  if (sees("and")) left = node(NodeKind::both, "", std::move(left));
  while (accept("and")) adopt(left, negation());
  return left;
}

Node ExpressionParser::negation() {
  if (!accept("not")) return comparison();
  const DepthGuard guard(depth_);
  return node(NodeKind::negation, "", negation());
}

Node ExpressionParser::comparison() {
  const auto accept_operator = [&]() -> std::string {
    for (const char* const symbol : {"==", "!=", "<", "<=", ">", ">=", "in"}) {
      if (accept(symbol)) return symbol;
    }
    return sees("in", 1) && accept("not") && accept("in") ? "not in" : "";
  };
  Node left = operation(0);
  std::string symbol = accept_operator();
  if (symbol.empty()) return left;
  Node result = node(NodeKind::chain, "", std::move(left));
  for (; !symbol.empty(); symbol = accept_operator()) adopt(result, node(NodeKind::keyword, symbol, operation(0)));
  return result;
}

Node ExpressionParser::operation(size_t level) {
  if (level == operator_levels.size()) return unary(true);
  Node left = operation(level + 1);
  while (std::ranges::any_of(operator_levels.at(level), [&](std::string_view symbol) { return sees(symbol); })) {
    std::string symbol = expect(Lexeme::Kind::symbol);
    left = node(NodeKind::operation, std::move(symbol), std::move(left), operation(level + 1));
  }
  return left;
}

Node ExpressionParser::unary(bool takes_filters) {
  Node value;
  if (sees("-") || sees("+")) {
    const DepthGuard guard(depth_);
    std::string symbol = expect(Lexeme::Kind::symbol);
    value = node(NodeKind::operation, std::move(symbol), literal(int64_t{0}), unary(false));
  } else {
    value = postfix(primary());
  }
  while (takes_filters && (sees("|") || sees("is")))
    value = accept("|") ? filter(std::move(value)) : test(std::move(value));
  return value;
}

Node ExpressionParser::primary() {
  if (peek().kind == Lexeme::Kind::number) return number();
  if (peek().kind == Lexeme::Kind::string) {
    std::string text;
    while (peek().kind == Lexeme::Kind::string) text += expect(Lexeme::Kind::string);
    return literal(text_value(text));
  }
  if (accept("[")) return items_until(NodeKind::list, "]");
  if (accept("{")) return items_until(NodeKind::dictionary, "}");
  if (accept("(")) {
    Node inner = sees(")") ? node(NodeKind::tuple, "") : tuple();
    expect(")");
    return inner;
  }
  std::string name = expect(Lexeme::Kind::name);
  if (name == "true" || name == "True") return literal(true);
  if (name == "false" || name == "False") return literal(false);
  return name == "none" || name == "None" ? literal(nullptr) : node(NodeKind::variable, std::move(name));
}

Node ExpressionParser::number() {
  const std::string digits = expect(Lexeme::Kind::number);
  const auto read = [&](auto parsed) {
    if (std::from_chars(digits.data(), digits.data() + digits.size(), parsed).ec != std::errc())
      refuse("A number is too large.");
    return literal(parsed);
  };
  return digits.find_first_of(".eE") == std::string::npos ? read(int64_t{0}) : read(0.0);
}

Node ExpressionParser::items_until(NodeKind kind, std::string_view closer) {
  Node result = node(kind, "");
  while (!accept(closer)) {
    adopt(result, expression());
    if (kind == NodeKind::dictionary) {
      expect(":");
      adopt(result, expression());
    }
    if (!sees(closer)) expect(",");
  }
  return result;
}

Node ExpressionParser::postfix(Node object) {
  while (true) {
    if (accept("[")) {
      object = subscript(std::move(object));
    } else if (sees("(")) {
      object = node(NodeKind::call, "", std::move(object));
      read_arguments(object);
    } else if (!accept(".")) {
      return object;
    } else if (peek().kind == Lexeme::Kind::number) {
      object = node(NodeKind::subscript, "", std::move(object), number());
    } else {
      object = node(NodeKind::attribute, expect(Lexeme::Kind::name), std::move(object));
    }
  }
}

Node ExpressionParser::subscript(Node object) {
  const auto bound = [&] { return sees(":") || sees("]") ? literal(nullptr) : expression(); };
  Node result = node(NodeKind::subscript, "", std::move(object), bound());
  if (accept(":")) {
    result.kind = NodeKind::slice;
    adopt(result, bound());
    adopt(result, accept(":") ? bound() : literal(nullptr));
  }
  expect("]");
  return result;
}

Node ExpressionParser::filter(Node operand) {
  Node result = node(NodeKind::filter, expect(Lexeme::Kind::name), std::move(operand));
  if (sees("(")) read_arguments(result);
  return result;
}

Node ExpressionParser::test(Node operand) {
  expect("is");
  const bool is_negated = accept("not");
  Node result = node(NodeKind::test, expect(Lexeme::Kind::name), std::move(operand));
  const bool begins_value = peek().kind == Lexeme::Kind::name || peek().kind == Lexeme::Kind::string ||
                            peek().kind == Lexeme::Kind::number || sees("[") || sees("{");
  if (sees("(")) {
    read_arguments(result);
  } else if (begins_value && !sees("else") && !sees("or") && !sees("and")) {
    adopt(result, postfix(primary()));
  }
  return is_negated ? node(NodeKind::negation, "", std::move(result)) : std::move(result);
}

void ExpressionParser::read_arguments(Node& call) {
  expect("(");
  while (!accept(")")) {
    if (sees("*")) refuse("Lullwork does not support a list of arguments that is unpacked with a star.");
    if (accept("**")) {
      adopt(call, node(NodeKind::unpacked, "", expression()));
    } else if (sees("=", 1)) {
      std::string name = expect(Lexeme::Kind::name);
      expect("=");
      adopt(call, node(NodeKind::keyword, std::move(name), expression()));
    } else {
      adopt(call, expression());
    }
    if (!sees(")")) expect(",");
  }
}

}  // namespace lullwork::jinja
