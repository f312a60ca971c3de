#include "app/cli/commands.h"

namespace lullwork {

void add_check_command(CommandLine& /*line*/) {}

}  // namespace lullwork
