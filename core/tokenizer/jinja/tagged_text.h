// Holds a string whose bytes remember where they came from, however a template cuts and joins it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lullwork::jinja {

// The template's own text has the tag 0. Whoever supplies the variables chooses all other tags.
using Tag = uint32_t;
// The interpreter sets this bit on whatever is written inside a {% generation %} block.
constexpr Tag generation_bit = 1U << 31;

class TaggedText {
 public:
  // A run begins where the one before it ends.
  struct Run {
    uint32_t end = 0;
    Tag tag = 0;
  };

  TaggedText() = default;
  explicit TaggedText(std::string_view bytes, Tag tag = 0) { append(bytes, tag); }

  const std::string& bytes() const { return bytes_; }
  size_t size() const { return bytes_.size(); }
  const std::vector<Run>& runs() const { return runs_; }
  Tag tag_at(size_t offset) const { return first_run_after(offset)->tag; }

  void append(std::string_view bytes, Tag tag = 0);
  // Appends the bytes from `start` up to `end`, and sets these bits in their tags.
  void append(const TaggedText& other, size_t start = 0, size_t end = SIZE_MAX, Tag bits = 0);
  TaggedText part(size_t start, size_t end = SIZE_MAX) const;
  // Takes a view into bytes().
  TaggedText part(std::string_view view) const;

  // Works like std::string::find, but draws on the budget.
  size_t find(std::string_view needle, size_t from = 0) const;
  // Returns the offset of each character, followed by the size.
  std::vector<uint32_t> character_offsets() const;

 private:
  std::vector<Run>::const_iterator first_run_after(size_t offset) const;

  std::string bytes_;
  std::vector<Run> runs_;
};

}  // namespace lullwork::jinja
