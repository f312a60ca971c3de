// These are the cases of ./run bench link.
#pragma once

#include <cstdint>

namespace lullwork {

// Returns the percentage of their time for which devices train, if the server's own connection has no limit.
double percent_in_training(int devices, int rounds);

// Says what carries the downloads besides the owner's connection.
enum class Relief : uint8_t { none, sharing, bucket };

// Returns how many times as fast as one card 32 PCs train, when the server has a home connection too. It runs
// this many rounds, and projects the rest of the project from the later ones.
double speed_up_at_home(Relief relief, int rounds);

}  // namespace lullwork
