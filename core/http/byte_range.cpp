#include "core/http/byte_range.h"

#include <charconv>
#include <optional>
#include <utility>

#include "core/http/http_error.h"

namespace lullwork {
namespace {

// Removes `opening` and the number after it from the front of the text, and returns the number.
std::optional<int64_t> take_number(std::string_view& text, std::string_view opening) {
  if (!text.starts_with(opening)) return std::nullopt;
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data() + opening.size(), text.data() + text.size(), number);
  if (error != std::errc() || number < 0) return std::nullopt;
  text.remove_prefix(end - text.data());
  return number;
}

[[noreturn]] void refuse_wrong_size(uint64_t size, int64_t expected) {
  throw HttpError(std::cmp_greater(size, expected) ? HttpError::Status::content_too_large
                                                   : HttpError::Status::unprocessable_content,
                  formatted("The upload has {} bytes, and its result announced {}.", size, expected));
}

}  // namespace

int64_t download_offset(std::string_view range) {
  const std::optional<int64_t> first = take_number(range, "bytes=");
  return first && range == "-" ? *first : 0;
}

int64_t upload_offset(std::string_view content_range, uint64_t length, int64_t whole) {
  if (content_range.empty()) {
    if (std::cmp_equal(length, whole)) return 0;
    refuse_wrong_size(length, whole);
  }
  const std::optional<int64_t> first = take_number(content_range, "bytes ");
  const std::optional<int64_t> last = take_number(content_range, "-");
  const std::optional<int64_t> total = take_number(content_range, "/");
  if (!first || !last || !total || !content_range.empty() || *first > *last || *last >= *total ||
      std::cmp_not_equal(length, *last - *first + 1)) {
    throw HttpError(HttpError::Status::bad_request,
                    "Content-Range must be \"bytes FIRST-LAST/TOTAL\", and match the body's length.");
  }
  if (*total != whole) refuse_wrong_size(*total, whole);
  return *first;
}

}  // namespace lullwork
