// Recognises the files that owners mistake for data, so that each is refused by name.
#pragma once

#include <string>
#include <string_view>

namespace lullwork::formats {

bool is_parquet(std::string_view first_block);

// Throws UnusableFile unless the file is text. `encoding` is the one that the owner named, if any.
void require_text(std::string_view first_block, const std::string& encoding);

}  // namespace lullwork::formats
