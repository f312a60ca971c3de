// This loop runs its iterations on several threads.
#pragma once

#include <cstddef>
#include <functional>

namespace lullwork {

// Calls action(0) to action(count - 1) in any order. The caller's thread counts as one of `threads`. If an action
// throws, the exception is rethrown once all threads have ended.
void parallel_for(size_t count, int threads, const std::function<void(size_t index)>& action);

}  // namespace lullwork
