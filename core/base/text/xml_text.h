// This function puts untrusted text into XML, SVG or HTML as plain text.
#pragma once

#include <string>
#include <string_view>

namespace lullwork {

// The result is safe as an element's content and as a quoted attribute's value. It is cleaned as by plain_text().
std::string xml_escaped(std::string_view text);

}  // namespace lullwork
