// Lists the formats in which Lullwork exports a project, and the types in which it stores the weights.
#pragma once

#include <array>
#include <cstdint>

namespace lullwork {

// The last is for the answers of a project that generates.
enum class ExportFormat : uint8_t { hugging_face, peft, gguf, jsonl };

// Only GGUF has the last two, which take 8.5 and 4.5 bits a weight.
enum class WeightType : uint8_t { f32, bf16, f16, q8_0, q4_0 };
constexpr auto enum_names(WeightType /*tag*/) { return std::array{"f32", "bf16", "f16", "q8_0", "q4_0"}; }

constexpr bool is_quantised(WeightType type) { return type == WeightType::q8_0 || type == WeightType::q4_0; }

}  // namespace lullwork
