// These functions convert a HubSource to and from JSON. Each name is checked, since it becomes part of a URL.
#pragma once

#include "core/base/json.h"
#include "core/protocol/messages/project_messages.h"

namespace lullwork {

Json hub_source_to_json(const HubSource& source);
HubSource hub_source_from_json(const Json& json);

}  // namespace lullwork
