// Writes the Modelfile with which Ollama imports a GGUF file.
#pragma once

#include "core/models/export/model_export.h"

namespace lullwork {

// Returns where the Modelfile of this GGUF file belongs.
Path modelfile_beside(const Path& gguf_file);

// Left to itself, Ollama replaces a chat template by the one of its own that looks most alike. The Modelfile therefore
// has the model's template in Ollama's language, if the two are found to give the same prompts.
std::string modelfile_for(const Path& gguf_file, const TrainedModel& model);

}  // namespace lullwork
