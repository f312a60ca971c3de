// Moves a buffer over a file's decoded text, and tracks the line number.
#pragma once

#include <stop_token>

#include "core/corpus/formats/byte_stream.h"
#include "core/corpus/records.h"
#include "core/corpus/text_encoding.h"

namespace lullwork::formats {

class TextStream {
 public:
  // If `encoding` is empty, the encoding is detected.
  TextStream(OpenFile file, const std::string& encoding, std::stop_token stop);

  // Returns at least `bytes` of the text ahead, unless the file ends first. The view is valid until the next call of
  // peek() or skip_line().
  std::string_view peek(size_t bytes = 1);
  // True if the last peek() reached the end of the file.
  bool sees_end() const { return ended_; }
  int64_t line() const { return line_; }
  // Names the encoding of what has been read, unless that is Unicode.
  std::optional<FileNote> encoding_note() const;

  // `bytes` must not exceed what peek() has returned.
  void skip(size_t bytes);
  void skip_all_of(std::string_view characters);
  // Moves to the start of the next line. Throws for a line that is far longer than the limit for a record.
  void skip_line();

 private:
  void append(std::string block);

  std::unique_ptr<ByteStream> bytes_;
  std::stop_token stop_;
  TextDecoder decoder_;
  // This holds the first words that are not ASCII, from which the owner can see whether the encoding is right.
  std::string example_;
  std::string buffer_;
  size_t start_ = 0;
  int64_t line_ = 1;
  bool ended_ = false;
};

}  // namespace lullwork::formats
