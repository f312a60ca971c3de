// Finds the documents in an owner's files and folders. Each plain text file is one.
#pragma once

#include <functional>
#include <vector>

#include "core/base/files.h"
#include "core/base/log.h"

namespace lullwork {

constexpr int64_t max_text_file_bytes = int64_t{1} << 30;

struct SourceFile {
  Path path;
  // A file that the owner named must be text. One that was only found in a folder is skipped if it is not.
  bool named = false;
};

// Each file once, leaving out hidden ones. The order is mixed but always the same, so that the end is a fair sample.
std::vector<SourceFile> find_files(const std::vector<Path>& paths);

// Refuses files that hold no text at all.
void read_documents(const std::vector<SourceFile>& files, const Log& log,
                    const std::function<void(std::string_view text)>& take);

}  // namespace lullwork
