#include "core/base/windows/command_line.h"

namespace lullwork {
namespace {

// Backslashes are special only before a quote, the closing one included.
std::string in_quotes(std::string_view word) {
  std::string text = "\"";
  size_t backslashes = 0;
  for (const char letter : word) {
    if (letter == '"') text.append(backslashes + 1, '\\');
    backslashes = letter == '\\' ? backslashes + 1 : 0;
    text += letter;
  }
  return text.append(backslashes, '\\') + '"';
}

}  // namespace

std::string command_line_of(const Command& command) {
  std::string line = in_quotes(Path(command.program).make_preferred().string());
  for (const std::string& argument : command.arguments) (line += ' ') += in_quotes(argument);
  return line;
}

}  // namespace lullwork
