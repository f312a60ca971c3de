#include "core/server/site/html.h"

#include "core/base/text/xml_text.h"

namespace lullwork {

std::string isolated_html(std::string_view name) { return name.empty() ? "" : "<bdi>" + xml_escaped(name) + "</bdi>"; }

}  // namespace lullwork
