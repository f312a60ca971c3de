#include "app/cli/commands.h"

namespace lullwork {

void add_admin_commands(CommandLine& /*line*/) {}

}  // namespace lullwork
