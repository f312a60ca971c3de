// Lists the formats in which Lullwork exports a model.
#pragma once

#include <cstdint>

namespace lullwork {

enum class ExportFormat : uint8_t { hugging_face, peft, gguf };

}  // namespace lullwork
