// This function shares a loop among libtorch's own CPU threads.
#pragma once

#include <cstdint>
#include <functional>

namespace lullwork {

// No thread gets fewer than `grain_size` of the `count` iterations.
void parallel_for_on_cpu(int64_t count, int64_t grain_size,
                         const std::function<void(int64_t first, int64_t end)>& body);

}  // namespace lullwork
