// The one retry policy: waits that double up to a minute, spread out so that a crowd does not return all at once.
#pragma once

namespace lullwork {

// `failures` counts from 1, and `jitter` lies in [0, 1).
double backoff_seconds(int failures, double jitter);

// With a fresh jitter.
double backoff_seconds(int failures);

}  // namespace lullwork
