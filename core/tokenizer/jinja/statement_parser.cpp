// Parses a template's text and tags into blocks of statements.
#include <algorithm>
#include <utility>

#include "core/tokenizer/jinja/expression_parser.h"

namespace lullwork::jinja {
namespace {

class StatementParser {
 public:
  explicit StatementParser(std::string_view source) : in_(lexemes_of(source)) {}

  // Reads statements until a tag begins with one of these words, which is left to be read. Without any, it reads to the
  // template's end.
  Node block(std::initializer_list<std::string_view> enders) {
    const DepthGuard guard(in_.depth());
    Node result = in_.node(NodeKind::block, "");
    while (in_.peek().kind != Lexeme::Kind::end) {
      if (in_.peek().kind != Lexeme::Kind::statement_start) {
        in_.adopt(result, output());
        continue;
      }
      in_.expect(Lexeme::Kind::statement_start);
      if (std::ranges::any_of(enders, [&](std::string_view ender) { return in_.sees(ender); })) return result;
      in_.adopt(result, statement());
      end_tag();
    }
    if (enders.size() > 0) in_.refuse(formatted("The tag \"{}\" is missing.", *enders.begin()));
    return result;
  }

 private:
  void end_tag() { in_.expect(Lexeme::Kind::tag_end); }

  // Reads the end of the opening tag, the statements, and the closing tag's word.
  Node body(std::string_view ender) {
    end_tag();
    // A loop outside this block cannot be left from within it.
    const int outer_loops = std::exchange(loops_, 0);
    Node result = block({ender});
    loops_ = outer_loops;
    in_.expect(ender);
    return result;
  }

  Node output() {
    if (in_.peek().kind == Lexeme::Kind::data)
      return in_.node(NodeKind::output, "", in_.literal(text_value(in_.expect(Lexeme::Kind::data))));
    in_.expect(Lexeme::Kind::output_start);
    Node result = in_.node(NodeKind::output, "", in_.tuple());
    end_tag();
    return result;
  }

  Node statement() {
    if (in_.accept("if")) return branch();
    if (in_.accept("for")) return loop();
    if (in_.accept("set")) return assignment();
    if (in_.accept("macro")) return macro();
    if (in_.accept("filter")) return in_.node(NodeKind::output, "", filtered_block(true, "endfilter"));
    if (in_.accept("generation")) return in_.node(NodeKind::generation, "", body("endgeneration"));
    if (loops_ > 0 && in_.accept("break")) return in_.node(NodeKind::break_loop, "");
    if (loops_ > 0 && in_.accept("continue")) return in_.node(NodeKind::continue_loop, "");
    const std::string& word = in_.peek().text;
    const bool is_misplaced =
        word.starts_with("end") || word.starts_with("el") || word == "break" || word == "continue";
    in_.refuse(is_misplaced ? formatted("The tag \"{}\" does not belong here.", printable(word))
                            : formatted("Lullwork does not support the tag \"{}\".", printable(word.substr(0, 40))));
  }

  Node branch() {
    Node result = in_.node(NodeKind::branch, "");
    for (bool more = true; more; more = in_.accept("elif")) {
      in_.adopt(result, in_.tuple(false));
      end_tag();
      in_.adopt(result, block({"endif", "elif", "else"}));
    }
    if (in_.accept("else")) {
      end_tag();
      in_.adopt(result, in_.literal(true));
      in_.adopt(result, block({"endif"}));
    }
    in_.expect("endif");
    return result;
  }

  Node loop() {
    Node result = in_.node(NodeKind::loop, "", in_.target());
    in_.expect("in");
    in_.adopt(result, in_.tuple(false));
    in_.adopt(result, in_.accept("if") ? in_.expression() : in_.literal(true));
    if (in_.sees("recursive")) in_.refuse("Lullwork does not support a recursive loop.");
    end_tag();
    ++loops_;
    in_.adopt(result, block({"endfor", "else"}));
    --loops_;
    in_.adopt(result, in_.accept("endfor") ? in_.node(NodeKind::block, "") : (in_.expect("else"), body("endfor")));
    return result;
  }

  Node assignment() {
    Node result = in_.node(NodeKind::assignment, "", in_.target());
    in_.adopt(result, in_.accept("=") ? in_.tuple() : filtered_block(in_.accept("|"), "endset"));
    return result;
  }

  // The filters are written before the block that is their operand.
  Node filtered_block(bool has_filter, std::string_view ender) {
    std::vector<Node> filters;
    for (; has_filter; has_filter = in_.accept("|")) filters.push_back(in_.filter({}));
    Node result = in_.node(NodeKind::captured, "", body(ender));
    for (Node& filter : filters) {
      in_.adopt(filter, std::move(result));
      std::swap(filter.children.front(), filter.children.back());
      filter.children.pop_back();
      result = std::move(filter);
    }
    return result;
  }

  Node macro() {
    Node result = in_.node(NodeKind::macro, in_.expect(Lexeme::Kind::name));
    std::vector<Node> parameters;
    for (in_.expect("("); !in_.accept(")"); in_.accept(",")) {
      std::string name = in_.expect(Lexeme::Kind::name);
      parameters.push_back(
          in_.node(NodeKind::keyword, std::move(name), in_.accept("=") ? in_.expression() : in_.literal({})));
    }
    in_.adopt(result, body("endmacro"));
    for (Node& parameter : parameters) in_.adopt(result, std::move(parameter));
    return result;
  }

  ExpressionParser in_;
  int loops_ = 0;
};

}  // namespace

Node parse_template(std::string_view source) { return StatementParser(source).block({}); }

}  // namespace lullwork::jinja
