// Recognises the files that owners mistake for data, so that each is refused by name.
#pragma once

#include <string_view>

namespace lullwork::formats {

bool is_parquet(std::string_view first_block);

// Throws NotData unless the file is text.
void require_text(std::string_view first_block);

}  // namespace lullwork::formats
