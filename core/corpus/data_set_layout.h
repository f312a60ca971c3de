// Recognises the layout of a published data set: its splits, and the files beside them that are not data.
#pragma once

#include "core/corpus/records.h"

namespace lullwork {

// Returns the extension in lower case. For gzip and zstd, it is the extension of the file inside.
std::string decompressed_extension(const Path& path);

// True if the folder has a README.md that begins with the metadata of a Hugging Face data set.
bool has_data_set_card(const Path& folder);

// Sets the split of each file that was found under the folder, and marks those that are to be skipped.
void apply_data_set_layout(const Path& folder, std::vector<SourceFile>& files);

}  // namespace lullwork
