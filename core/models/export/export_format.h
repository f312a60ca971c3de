// The forms in which a model leaves Lullwork.
#pragma once

#include <cstdint>

namespace lullwork {

enum class ExportFormat : uint8_t { hugging_face, peft, gguf };

}  // namespace lullwork
