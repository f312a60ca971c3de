// Lists the formats in which Lullwork exports a project. The last is for the answers of a project that generates.
#pragma once

#include <cstdint>

namespace lullwork {

enum class ExportFormat : uint8_t { hugging_face, peft, gguf, jsonl };

}  // namespace lullwork
