// This function puts a name that a stranger chose into a page.
#pragma once

#include <string>
#include <string_view>

namespace lullwork {

// Returns the name escaped and in a <bdi> element, so that right-to-left text cannot reorder what stands around it. An
// empty name stays empty.
std::string isolated_html(std::string_view name);

}  // namespace lullwork
