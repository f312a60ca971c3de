// The shaders are compiled to SPIR-V during the build, and are embedded in the program.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace lullwork::vulkan {

struct Shader {
  std::string_view name;
  std::span<const uint32_t> code;
};
using Shaders = std::span<const Shader>;

Shaders built_in_shaders();

}  // namespace lullwork::vulkan
