#include "core/corpus/formats/byte_stream.h"

#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <cerrno>
#include <fstream>
#include <system_error>
#include <utility>

#include "core/corpus/formats/read_errors.h"

namespace lullwork::formats {
namespace {

class FileStream : public ByteStream {
 public:
  FileStream(const Path& path, std::function<void(int64_t)> on_block)
      : path_(path), size_(size_or_zero(path)), file_(path, std::ios::binary), on_block_(std::move(on_block)) {
    if (!file_) refuse();
  }

  std::string next_block() override {
    if (file_.eof()) return {};
    // Most files of a large folder are far smaller than a block.
    const bool small = position_ == 0 && size_ > 0 && size_ < int64_t{block_bytes};
    std::string block(small ? size_ + 1 : block_bytes, '\0');
    if (file_.read(block.data(), std::ssize(block)).bad()) refuse();
    block.resize(file_.gcount());
    position_ += std::ssize(block);
    on_block_(position_);
    return block;
  }

 private:
  [[noreturn]] void refuse() const {
    const std::string cause = std::generic_category().message(errno);
    fail("Cannot read {}: {}.", path_.string(), cause);
  }

  Path path_;
  int64_t size_;
  std::ifstream file_;
  std::function<void(int64_t)> on_block_;
  int64_t position_ = 0;
};

// Decompresses gzip members or zstd frames, one after another, to the end of the input.
class Decompressor : public ByteStream {
 public:
  Decompressor(const char* format, OpenFile compressed) : format_(format), compressed_(std::move(compressed)) {}
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;

  std::string next_block() final {
    std::string block(block_bytes, '\0');
    size_t filled = 0;
    while (filled < block.size()) {
      if (input_.empty())
        input_ = buffer_ = compressed_.first_block.empty() ? compressed_.rest->next_block() : take_first_block();
      // Tapes and some servers pad a file with zeros.
      if (between_frames_ && input_.starts_with('\0')) {
        input_.remove_prefix(std::min(input_.size(), input_.find_first_not_of('\0')));
        continue;
      }
      if (between_frames_ && input_.empty()) break;
      const Step step = decompress(input_, block.data() + filled, block.size() - filled);
      if (input_.empty() && step.written == 0 && !step.frame_ended) {
        refuse("It is cut off before its end. Download or copy it again.");
      }
      input_.remove_prefix(step.read);
      filled += step.written;
      between_frames_ = step.frame_ended;
    }
    block.resize(filled);
    return block;
  }

 protected:
  struct Step {
    size_t read = 0;
    size_t written = 0;
    bool frame_ended = false;
  };

  virtual Step decompress(std::string_view input, char* output, size_t capacity) = 0;

  [[noreturn]] void refuse(const std::string& cause) const { throw UnreadableFile(format_, cause); }
  [[noreturn]] void refuse_damage(const char* fault) const {
    refuse(formatted("It is damaged ({}). Download or copy it again.", fault));
  }

 private:
  std::string take_first_block() { return std::exchange(compressed_.first_block, {}); }

  const char* format_;
  OpenFile compressed_;
  std::string buffer_;
  std::string_view input_;
  bool between_frames_ = false;
};

class GzipStream : public Decompressor {
 public:
  explicit GzipStream(OpenFile compressed) : Decompressor("gzip", std::move(compressed)) {
    constexpr int with_gzip_header = 16;
    if (inflateInit2(&stream_, MAX_WBITS + with_gzip_header) != Z_OK) throw std::bad_alloc();
  }
  ~GzipStream() override { inflateEnd(&stream_); }

 private:
  Step decompress(std::string_view input, char* output, size_t capacity) override {
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(input.data()));
    stream_.avail_in = static_cast<uInt>(input.size());
    stream_.next_out = reinterpret_cast<Bytef*>(output);
    stream_.avail_out = static_cast<uInt>(capacity);
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      refuse_damage(stream_.msg != nullptr ? stream_.msg : zError(status));
    }
    const Step step = {input.size() - stream_.avail_in, capacity - stream_.avail_out, status == Z_STREAM_END};
    if (step.frame_ended) inflateReset(&stream_);
    return step;
  }

  z_stream stream_{};
};

class ZstdStream : public Decompressor {
 public:
  explicit ZstdStream(OpenFile compressed) : Decompressor("zstd", std::move(compressed)) {
    if (!context_) throw std::bad_alloc();
    // This allows the window that `zstd --long=31` uses. Only the part of the window that the data fills takes memory.
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, 31);
  }

 private:
  Step decompress(std::string_view input, char* output, size_t capacity) override {
    ZSTD_inBuffer from = {input.data(), input.size(), 0};
    ZSTD_outBuffer to = {output, capacity, 0};
    const size_t status = ZSTD_decompressStream(context_.get(), &to, &from);
    switch (ZSTD_getErrorCode(status)) {
      case ZSTD_error_no_error:
        return {from.pos, to.pos, status == 0};
      case ZSTD_error_frameParameter_windowTooLarge:
        refuse("Its window is larger than the limit of 2 GiB. Compress it again with a smaller one.");
      case ZSTD_error_memory_allocation:
        refuse("Its window does not fit in memory. Unpack it first, or compress it again without --long.");
      case ZSTD_error_dictionary_wrong:
        refuse("It was compressed with a dictionary. Unpack it first.");
      default:
        refuse_damage(ZSTD_getErrorName(status));
    }
  }

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), &ZSTD_freeDCtx};
};

bool is_zstd(std::string_view start) {
  const bool skippable_frame = start.size() >= 4 && (start[0] & 0xF0) == 0x50 && start.substr(1, 3) == "\x2A\x4D\x18";
  return skippable_frame || start.starts_with("\x28\xB5\x2F\xFD");
}

OpenFile with_first_block(std::unique_ptr<ByteStream> bytes, bool was_compressed) {
  std::string first_block = bytes->next_block();
  return {std::move(first_block), std::move(bytes), was_compressed};
}

}  // namespace

OpenFile open_decompressed(const Path& path, std::function<void(int64_t bytes)> on_block) {
  OpenFile file = with_first_block(std::make_unique<FileStream>(path, std::move(on_block)), false);
  // A download is sometimes compressed a second time on its way.
  for (int layer = 0; layer < 2; ++layer) {
    if (file.first_block.starts_with("\x1F\x8B")) {
      file = with_first_block(std::make_unique<GzipStream>(std::move(file)), true);
    } else if (is_zstd(file.first_block)) {
      file = with_first_block(std::make_unique<ZstdStream>(std::move(file)), true);
    }
  }
  return file;
}

}  // namespace lullwork::formats
