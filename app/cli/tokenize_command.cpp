#include "app/cli/commands.h"

namespace lullwork {

void add_tokenize_command(CommandLine& /*line*/) {}

}  // namespace lullwork
