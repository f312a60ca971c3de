// A Dispatch describes one run of a shader. shaders/include/common.glsl is the shaders' side of this interface.
#pragma once

#include <bit>
#include <concepts>
#include <string_view>

#include "core/engine/backend/device_tensor.h"

namespace lullwork::vulkan {

// A shader binds at most this many tensors.
constexpr size_t max_bindings = 10;
// A shader has at most this many words of parameters. With the first workgroup's number and the tensors' offsets, they
// fill the 128 bytes of push constants that every driver offers.
constexpr size_t max_parameters = 21;

// A ShaderWord holds the 32 bits of a shader's uint, bool or float.
struct ShaderWord {
  ShaderWord(std::integral auto value) : bits(static_cast<uint32_t>(value)) {}
  ShaderWord(std::floating_point auto value) : bits(std::bit_cast<uint32_t>(static_cast<float>(value))) {}

  uint32_t bits;
};

struct Grid {
  int64_t workgroups = 1;
  int64_t threads = 256;
  // The cost estimates the duration of the whole dispatch, as the FLOPs of a matmul that would take as long.
  double cost = 0;
  // Zero leaves the size to the driver.
  int64_t subgroup_size = 0;
};

struct Dispatch {
  std::string_view shader;
  Grid grid;
  // The inputs and then the outputs fill the shader's bindings. The shader is specialised for their types, and for
  // which of them are undefined.
  std::vector<DeviceTensor> inputs;
  // At least one output must be defined. The shader may read its outputs too.
  std::vector<DeviceTensor> outputs;
  std::vector<ShaderWord> parameters;
  std::vector<ShaderWord> specialisation_constants;
};

inline int64_t ceil_div(int64_t count, int64_t size) { return (count + size - 1) / size; }

}  // namespace lullwork::vulkan
