// These functions run the real server and the real volunteer, with the scheduler's tasks in place of threads. Each runs
// until `life` is stopped.
#pragma once

#include "core/coordinator/coordinator.h"
#include "core/protocol/invite.h"
#include "tests/simulation/network.h"

namespace lullwork {

void run_server(ProjectSetup setup, Network& network, const std::stop_token& life);

// The volunteer also returns once the project is finished and the credit of all its units is settled. While `idleness`
// is stopped, a gamer is using the PC.
void run_volunteer(const Path& home, Network& network, const std::stop_source& idleness, const std::stop_token& life);

}  // namespace lullwork
