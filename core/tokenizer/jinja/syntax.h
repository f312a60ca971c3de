// Holds a parsed template as a tree.
#pragma once

#include "core/tokenizer/jinja/value.h"

namespace lullwork::jinja {

// The comments list each kind's children.
enum class NodeKind : uint8_t {
  literal,
  variable,
  list,         // the items
  tuple,        // the items
  dictionary,   // each key, followed by its item
  attribute,    // the object
  subscript,    // the object and the index
  slice,        // the object, the start, the stop and the step
  call,         // the function, and then the arguments
  filter,       // the operand, and then the arguments
  test,         // the operand, and then the arguments
  keyword,      // the argument's value, or a parameter's default
  unpacked,     // a dictionary of arguments
  negation,     // the operand
  both,         // the operands
  either,       // the operands
  operation,    // the left and the right operand
  chain,        // the first operand, and then a keyword for each comparison, which holds the next operand
  conditional,  // the condition, the value if it is true, and the other value
  captured,     // a block, whose output is the value
  block,        // the statements
  output,       // the value
  branch,       // each condition, followed by its block
  loop,         // the target, the items, the condition for an item, the block, and the block for no items
  assignment,   // the target and the value
  macro,        // the block, and then the parameters
  generation,   // the block
  break_loop,
  continue_loop
};

struct Node {
  NodeKind kind = NodeKind::literal;
  int line = 0;
  // This names the variable, attribute, filter, test, keyword, operator or macro.
  std::string name = {};
  std::vector<Node> children = {};
  Value literal = {};
  // This counts the levels of nodes from here down.
  int height = 1;
};

// Returns a block. Throws a TemplateError that names the line, and any tag that is not implemented.
Node parse_template(std::string_view source);

}  // namespace lullwork::jinja
