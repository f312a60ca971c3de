#include "core/corpus/token_spool.h"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "core/base/error.h"

namespace lullwork {

TokenSpool::TokenSpool(const Path& scratch_parent)
    : folder_(scratch_parent),
      file_(folder_.path() / "tokens", std::ios::binary | std::ios::in | std::ios::out | std::ios::trunc) {
  require_healthy();
}

void TokenSpool::add_document(std::string_view text) {
  document_starts_.push_back(size_);
  file_.seekp(size_) << text << std::flush;
  require_healthy();
  size_ += std::ssize(text);
}

std::vector<Token> TokenSpool::read(int64_t first, int64_t count) {
  std::string bytes(count, '\0');
  file_.seekg(first).read(bytes.data(), count);
  require_healthy();
  std::vector<Token> tokens;
  for (const char byte : bytes) tokens.push_back({.id = static_cast<uint8_t>(byte), .scored = true});
  for (auto start = std::ranges::lower_bound(document_starts_, first);
       start != document_starts_.end() && *start < first + count; ++start) {
    tokens[*start - first].starts_document = true;
    tokens[*start - first].scored = false;
  }
  return tokens;
}

void TokenSpool::require_healthy() const {
  if (!file_) fail("Cannot use the scratch folder {}: {}.", folder_.path().string(), std::strerror(errno));
}

}  // namespace lullwork
