#include "core/corpus/formats/text_stream.h"

#include "core/corpus/formats/read_errors.h"
#include "core/corpus/formats/value.h"

namespace lullwork::formats {

TextStream::TextStream(OpenFile file, const std::string& encoding, std::stop_token stop)
    : bytes_(std::move(file.rest)), stop_(std::move(stop)), decoder_(encoding) {
  append(std::move(file.first_block));
}

void TextStream::append(std::string block) {
  if (stop_.stop_requested()) throw Stopped();
  ended_ = block.size() < block_bytes;
  buffer_.erase(0, start_);
  start_ = 0;
  try {
    buffer_ += decoder_.decode(std::move(block), ended_);
  } catch (const Error& error) {
    throw UnreadableFile("text", formatted("{} {}", error.what(), encoding_advice));
  }
  if (!example_.empty() || decoder_.is_unicode()) return;
  if (const size_t first = skip_ascii(buffer_); first < buffer_.size()) {
    const size_t line_start = buffer_.rfind('\n', first) + 1;
    example_ = excerpt(std::string_view(buffer_).substr(std::max(line_start, first - std::min<size_t>(first, 20))));
  }
}

std::optional<FileNote> TextStream::encoding_note() const {
  if (decoder_.is_unicode()) return std::nullopt;
  return FileNote{FileNote::Kind::encoding, decoder_.encoding(), example_};
}

std::string_view TextStream::peek(size_t bytes) {
  while (!ended_ && buffer_.size() - start_ < bytes) append(bytes_->next_block());
  return std::string_view(buffer_).substr(start_);
}

void TextStream::skip(size_t bytes) {
  line_ += count_line_feeds(std::string_view(buffer_).substr(start_, bytes));
  start_ += bytes;
}

void TextStream::skip_all_of(std::string_view characters) {
  for (std::string_view ahead = peek(); !ahead.empty(); ahead = peek()) {
    const size_t end = ahead.find_first_not_of(characters);
    skip(std::min(end, ahead.size()));
    if (end != std::string_view::npos) return;
  }
}

void TextStream::skip_line() {
  size_t skipped = 0;
  for (std::string_view ahead = peek(); !ahead.empty(); ahead = peek()) {
    const size_t end = ahead.find('\n');
    if (end != std::string_view::npos) return skip(end + 1);
    skip(ahead.size());
    skipped += ahead.size();
    if (skipped > 16 * max_record_bytes) {
      throw UnreadableFile("records",
                           formatted("Line {} is far longer than the limit of {} MiB for a record. Split it.", line_,
                                     max_record_bytes >> 20));
    }
  }
}

}  // namespace lullwork::formats
