// Finds the documents in an owner's files and folders. Each plain text file is one.
#pragma once

#include <functional>
#include <vector>

#include "core/base/files.h"
#include "core/base/log.h"
#include "core/corpus/records.h"

namespace lullwork {

constexpr int64_t max_text_file_bytes = int64_t{1} << 30;

// Refuses files that hold no text at all.
void read_documents(const std::vector<SourceFile>& files, const Log& log,
                    const std::function<void(std::string_view text)>& take);

}  // namespace lullwork
