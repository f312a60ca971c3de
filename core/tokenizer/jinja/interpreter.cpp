#include "core/tokenizer/jinja/interpreter.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "core/tokenizer/jinja/filters.h"
#include "core/tokenizer/jinja/functions.h"
#include "core/tokenizer/jinja/methods.h"
#include "core/tokenizer/jinja/operators.h"
#include "core/tokenizer/jinja/printing.h"

namespace lullwork::jinja {

// Each turn of a loop and each call of a macro has a scope. The names point into the template or the variables.
struct Scope {
  std::shared_ptr<Scope> parent;
  std::vector<std::pair<std::string_view, Value>> variables = {};

  Value* find(std::string_view name) {
    spend(variables.size() * (1 + (name.size() / 32)));
    const auto found = std::ranges::find(variables, name, &std::pair<std::string_view, Value>::first);
    return found == variables.end() ? nullptr : &found->second;
  }
  void set(std::string_view name, Value value) {
    if (Value* const known = find(name)) {
      *known = std::move(value);
    } else {
      variables.emplace_back(name, std::move(value));
    }
  }
};

namespace {

// With these, a template that never ends is stopped within a second, and has then taken at most a few hundred
// megabytes.
constexpr int64_t base_units = 100'000'000;
constexpr int64_t units_per_input_byte = 100;

enum class Flow : uint8_t { next, break_loop, continue_loop };

class Interpreter {
 public:
  TaggedText run(const Node& root, const Variables& variables) {
    for (const auto& [name, value] : variables) scope_->variables.emplace_back(name, value);
    try {
      execute(root);
    } catch (const RaisedByTemplate&) {
      throw;
    } catch (const TemplateError& error) {
      fail<TemplateError>("Line {}: {}", line_, error.what());
    }
    return std::move(out_);
  }

 private:
  // Runs the action in a new scope below `parent`.
  template <class Action>
  auto in_scope(std::shared_ptr<Scope> parent, const Action& action) {
    std::shared_ptr<Scope> outer = std::exchange(scope_, std::make_shared<Scope>(Scope{std::move(parent)}));
    auto result = action();
    scope_ = std::move(outer);
    return result;
  }

  Flow execute(const Node& node) {
    const DepthGuard guard(depth_);
    spend(step_units);
    const std::vector<Node>& children = node.children;
    switch (node.kind) {
      case NodeKind::block:
        for (const Node& statement : children) {
          if (const Flow flow = execute(statement); flow != Flow::next) return flow;
        }
        break;
      case NodeKind::branch:
        for (size_t i = 0; i < children.size(); i += 2) {
          if (evaluate(children[i]).is_true()) return execute(children[i + 1]);
        }
        break;
      case NodeKind::loop:
        run_loop(node);
        break;
      case NodeKind::assignment:
        assign(children[0], evaluate(children[1]));
        break;
      case NodeKind::macro:
        scope_->set(node.name, Macro{&node, scope_});
        break;
      case NodeKind::generation:
        out_.append(in_scope(scope_, [&] { return capture(children[0]); }), 0, SIZE_MAX, generation_bit);
        break;
      case NodeKind::break_loop:
        return Flow::break_loop;
      case NodeKind::continue_loop:
        return Flow::continue_loop;
      default: {
        const Value value = evaluate(children[0]);
        append_printed(out_, value);
      }
    }
    return Flow::next;
  }

  TaggedText capture(const Node& block) {
    TaggedText outer = std::exchange(out_, {});
    execute(block);
    return std::exchange(out_, std::move(outer));
  }

  void assign(const Node& target, const Value& value) {
    if (target.kind == NodeKind::variable) return scope_->set(target.name, value);
    if (target.kind == NodeKind::attribute) {
      const Value object = evaluate(target.children[0]);
      const auto* const space = object.get<Namespace>();
      if (space == nullptr)
        fail<TemplateError>("It can assign only to a namespace's member, and has {}.", object.description());
      return namespaces_[space->index].set(text_value(target.name), value);
    }
    const Values items = value.items();
    if (items.size() != target.children.size())
      fail<TemplateError>("It unpacks {} values into {} names.", items.size(), target.children.size());
    for (size_t i = 0; i < items.size(); ++i) assign(target.children[i], items[i]);
  }

  void run_loop(const Node& node) {
    const Node& target = node.children[0];
    const Node& condition = node.children[2];
    Values items = evaluate(node.children[1]).items();
    if (condition.kind != NodeKind::literal || !condition.literal.is_true()) {
      std::erase_if(items, [&](const Value& item) {
        return in_scope(scope_, [&] {
          assign(target, item);
          return !evaluate(condition).is_true();
        });
      });
    }
    if (items.empty()) in_scope(scope_, [&] { return execute(node.children[4]); });
    for (size_t i = 0; i < items.size(); ++i) {
      const Flow flow = in_scope(scope_, [&] {
        assign(target, items[i]);
        scope_->set("loop", loop_variable(items, i));
        return execute(node.children[3]);
      });
      if (flow == Flow::break_loop) break;
    }
  }

  Value loop_variable(const Values& items, size_t i) const {
    const size_t count = items.size();
    return Value::dictionary(loop_keys_, {count_value(i), i + 1 == count, i == 0, i > 0 ? items[i - 1] : Value(),
                                          i + 1 < count ? items[i + 1] : Value(), count_value(i + 1),
                                          count_value(count), count_value(count - i), count_value(count - i - 1)});
  }

  Value evaluate(const Node& node) {
    const DepthGuard guard(depth_);
    spend(step_units);
    line_ = node.line;
    const std::vector<Node>& children = node.children;
    switch (node.kind) {
      case NodeKind::literal:
        return node.literal;
      case NodeKind::variable:
        return look_up(node.name);
      case NodeKind::negation:
        return !evaluate(children[0]).is_true();
      case NodeKind::both:
      case NodeKind::either:
        return first_that_is(node.kind == NodeKind::either, children);
      case NodeKind::chain:
        return holds_throughout(children);
      case NodeKind::conditional:
        return evaluate(children[evaluate(children[0]).is_true() ? 1 : 2]);
      case NodeKind::captured:
        return in_scope(scope_, [&] { return capture(children[0]); });
      case NodeKind::call:
        return call(node);
      case NodeKind::list:
      case NodeKind::tuple:
        return Value::list(arguments_of(node, 0).positional, node.kind == NodeKind::tuple);
      case NodeKind::dictionary:
        return dictionary_of(arguments_of(node, 0).positional);
      default:
        return apply(node, evaluate(children[0]));
    }
  }

  Value apply(const Node& node, const Value& operand) {
    if (node.kind == NodeKind::attribute) {
      const auto* const space = operand.get<Namespace>();
      if (space == nullptr) return attribute_of(operand, node.name);
      const Value* const member = namespaces_[space->index].find(std::string_view(node.name));
      return member != nullptr ? *member : Undefined{node.name};
    }
    if (node.kind == NodeKind::operation) return operate(node.name, operand, evaluate(node.children[1]));
    const Arguments arguments = arguments_of(node, 1);
    if (node.kind == NodeKind::filter) return apply_filter(node.name, operand, arguments);
    if (node.kind == NodeKind::test) return passes_test(node.name, operand, arguments.get(0, ""));
    const Values& bounds = arguments.positional;
    if (node.kind == NodeKind::slice) return slice_of(operand, bounds[0], bounds[1], bounds[2]);
    const auto* const space = operand.get<Namespace>();
    if (space == nullptr) return item_of(operand, bounds[0]);
    const Value* const member = namespaces_[space->index].find(bounds[0]);
    return member != nullptr ? *member : Value();
  }

  Value look_up(std::string_view name) const {
    for (Scope* scope = scope_.get(); scope != nullptr; scope = scope->parent.get()) {
      if (const Value* value = scope->find(name)) return *value;
    }
    return name == "namespace" || is_function(name) ? Value(Function{name}) : Undefined{name};
  }

  // Returns the first operand with this truth value, or else the last.
  Value first_that_is(bool wanted, const std::vector<Node>& operands) {
    Value value;
    for (const Node& operand : operands) {
      value = evaluate(operand);
      if (value.is_true() == wanted) break;
    }
    return value;
  }

  bool holds_throughout(const std::vector<Node>& chain) {
    Value left = evaluate(chain[0]);
    for (size_t i = 1; i < chain.size(); ++i) {
      Value right = evaluate(chain[i].children[0]);
      if (!operate(chain[i].name, left, right).is_true()) return false;
      left = std::move(right);
    }
    return true;
  }

  static Value dictionary_of(const Values& keys_and_items) {
    Container entries;
    for (size_t i = 0; i < keys_and_items.size(); i += 2) entries.set(keys_and_items[i], keys_and_items[i + 1]);
    return Value::dictionary(std::move(entries.keys), std::move(entries.items));
  }

  Arguments arguments_of(const Node& node, size_t first) {
    Arguments arguments;
    for (size_t i = first; i < node.children.size(); ++i) {
      const Node& child = node.children[i];
      if (child.kind == NodeKind::keyword) {
        arguments.named.emplace_back(child.name, evaluate(child.children[0]));
      } else if (child.kind == NodeKind::unpacked) {
        const Container& entries = arguments.unpacked.emplace_back(evaluate(child.children[0])).required_dictionary();
        spend(step_units * entries.keys.size());
        for (size_t key = 0; key < entries.keys.size(); ++key)
          arguments.named.emplace_back(entries.keys[key].required_text().bytes(), entries.items[key]);
      } else {
        arguments.positional.push_back(evaluate(child));
      }
    }
    line_ = node.line;
    return arguments;
  }

  Value call(const Node& node) {
    const Node& callee = node.children[0];
    const bool is_method = callee.kind == NodeKind::attribute;
    const Value object = evaluate(is_method ? callee.children[0] : callee);
    const Arguments arguments = arguments_of(node, 1);
    if (is_method) return call_method(object, callee.name, arguments);
    if (const auto* macro = object.get<Macro>()) return call_macro(*macro, arguments);
    const auto* const function = object.get<Function>();
    if (function == nullptr) fail<TemplateError>("Lullwork does not support calling {}.", object.description());
    if (function->name != "namespace") return call_function(function->name, arguments);
    namespaces_.push_back(call_function("dict", arguments).required_dictionary());
    return Namespace{namespaces_.size() - 1};
  }

  Value call_macro(const Macro& macro, const Arguments& arguments) {
    const std::vector<Node>& parts = macro.definition->children;
    if (arguments.positional.size() >= parts.size())
      fail<TemplateError>("The macro \"{}\" gets too many arguments.", macro.definition->name);
    if (macro.scope.expired())
      fail<TemplateError>("Lullwork does not support calling a macro outside the block that defines it.");
    return in_scope(macro.scope.lock(), [&] {
      for (size_t i = 1; i < parts.size(); ++i) {
        spend(arguments.named.size());
        scope_->set(parts[i].name, arguments.get(i - 1, parts[i].name, evaluate(parts[i].children[0])));
      }
      return capture(parts[0]);
    });
  }

  static Values make_loop_keys() {
    Values keys;
    for (const char* name :
         {"index0", "last", "first", "previtem", "nextitem", "index", "length", "revindex", "revindex0"})
      keys.push_back(text_value(name));
    return keys;
  }

  std::shared_ptr<Scope> scope_ = std::make_shared<Scope>();
  std::deque<Container> namespaces_;
  Values loop_keys_ = make_loop_keys();
  TaggedText out_;
  int depth_ = 0;
  int line_ = 1;
};

}  // namespace

TaggedText render(const Node& root, const Variables& variables, size_t input_bytes) {
  const Budget budget(base_units + (units_per_input_byte * static_cast<int64_t>(input_bytes)));
  return Interpreter().run(root, variables);
}

}  // namespace lullwork::jinja
