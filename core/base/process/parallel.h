// A loop whose turns run on several threads.
#pragma once

#include <cstddef>
#include <functional>

namespace lullwork {

// Calls action(0) to action(count - 1), in no order. The caller's thread is one of `threads`. It throws what an action
// throws, once all have ended.
void for_each_index(size_t count, int threads, const std::function<void(size_t index)>& action);

}  // namespace lullwork
