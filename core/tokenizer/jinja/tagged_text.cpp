#include "core/tokenizer/jinja/tagged_text.h"

#include <algorithm>

#include "core/tokenizer/jinja/budget.h"

namespace lullwork::jinja {

void TaggedText::append(std::string_view bytes, Tag tag) {
  if (bytes.empty()) return;
  if (bytes_.size() + bytes.size() > max_text_bytes)
    fail<TemplateError>("It writes more than {}.", as_size(max_text_bytes));
  spend(bytes.size() + sizeof(Run));
  bytes_ += bytes;
  if (runs_.empty() || runs_.back().tag != tag) runs_.push_back({.tag = tag});
  runs_.back().end = static_cast<uint32_t>(bytes_.size());
}

void TaggedText::append(const TaggedText& other, size_t start, size_t end, Tag bits) {
  end = std::min(end, other.size());
  for (auto run = other.first_run_after(start); start < end; ++run) {
    const size_t stop = std::min<size_t>(run->end, end);
    append(std::string_view(other.bytes_).substr(start, stop - start), run->tag | bits);
    start = stop;
  }
}

TaggedText TaggedText::part(size_t start, size_t end) const {
  TaggedText result;
  result.append(*this, start, end);
  return result;
}

TaggedText TaggedText::part(std::string_view view) const {
  if (view.empty()) return {};
  const auto start = static_cast<size_t>(view.data() - bytes_.data());
  return part(start, start + view.size());
}

size_t TaggedText::find(std::string_view needle, size_t from) const {
  if (needle.empty()) return from <= size() ? from : std::string::npos;
  for (size_t next = from; next < size();) {
    const size_t candidate = bytes_.find(needle[0], next);
    spend(1 + ((std::min(candidate, size()) - next + needle.size()) / 8));
    if (candidate == std::string::npos || bytes_.compare(candidate, needle.size(), needle) == 0) return candidate;
    next = candidate + 1;
  }
  return std::string::npos;
}

std::vector<uint32_t> TaggedText::character_offsets() const {
  spend(size());
  std::vector<uint32_t> offsets;
  for (uint32_t i = 0; i < size(); ++i) {
    if (i == 0 || (static_cast<uint8_t>(bytes_[i]) & 0xC0) != 0x80) offsets.push_back(i);
  }
  offsets.push_back(static_cast<uint32_t>(size()));
  return offsets;
}

std::vector<TaggedText::Run>::const_iterator TaggedText::first_run_after(size_t offset) const {
  return std::ranges::upper_bound(runs_, offset, {}, &Run::end);
}

}  // namespace lullwork::jinja
