// A file's bytes in blocks, unpacked from gzip and zstd on the way.
#pragma once

#include <functional>
#include <memory>

#include "core/base/files/files.h"

namespace lullwork::formats {

constexpr size_t block_bytes = size_t{256} << 10;

class ByteStream {
 public:
  virtual ~ByteStream() = default;

  // Every block but the last is full. Empty at the end.
  virtual std::string next_block() = 0;
};

struct OpenFile {
  std::string first_block;
  std::unique_ptr<ByteStream> rest;
  bool was_packed = false;
};

// `on_block` hears how much of the file on disk has been read.
OpenFile open_unpacked(const Path& path, std::function<void(int64_t bytes)> on_block);

}  // namespace lullwork::formats
