// The real server and the real volunteer, with tasks in place of their threads. Each runs until `life` stops.
#pragma once

#include "core/coordinator/coordinator.h"
#include "core/protocol/invite.h"
#include "tests/simulation/network.h"

namespace lullwork {

void run_server(ProjectSetup setup, Network& network, const std::stop_token& life);

// It also returns once the project is finished and all its units have their verdicts. A stop of `idleness` is a gamer
// who takes the PC back, until it is replaced.
void run_volunteer(const Path& home, Network& network, const std::stop_source& idleness, const std::stop_token& life);

}  // namespace lullwork
