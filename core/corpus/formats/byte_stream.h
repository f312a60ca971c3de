// Reads a file's bytes in blocks, and decompresses gzip and zstd on the way.
#pragma once

#include <functional>
#include <memory>

#include "core/base/files/files.h"

namespace lullwork::formats {

constexpr size_t block_bytes = size_t{256} << 10;

class ByteStream {
 public:
  virtual ~ByteStream() = default;

  // Every block but the last is full. The result is empty at the end of the stream.
  virtual std::string next_block() = 0;
};

struct OpenFile {
  std::string first_block;
  std::unique_ptr<ByteStream> rest;
  bool was_compressed = false;
};

// `on_block` receives how many bytes of the file on disk have been read.
OpenFile open_decompressed(const Path& path, std::function<void(int64_t bytes)> on_block);

}  // namespace lullwork::formats
