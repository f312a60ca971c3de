// All retries use this exponential backoff. Waits double up to a minute, with jitter so that clients do not all return
// at once.
#pragma once

namespace lullwork {

// `failures` counts from 1, and `jitter` lies in [0, 1).
double backoff_seconds(int failures, double jitter);

// Draws the jitter at random.
double backoff_seconds(int failures);

}  // namespace lullwork
