// Tells an owner's webhook what has happened to a project. Discord and Slack can show the message as it is.
#pragma once

#include <stop_token>

#include "core/base/enum_names.h"
#include "core/protocol/messages/project_messages.h"

namespace lullwork {

enum class WebhookEvent : uint8_t { paused, diverged, finished, failed };
constexpr auto enum_names(WebhookEvent /*tag*/) { return std::array{"paused", "diverged", "finished", "failed"}; }

// Returns the event that a project with this status has met, if it has stopped training.
std::optional<WebhookEvent> webhook_event_of(const ProjectStatus& status);

// Returns the JSON that is posted. For a failure, the status's problem must hold the cause.
std::string webhook_message(WebhookEvent event, const ProjectStatus& status);

// Tries again for some minutes while the receiver is down. After a stop, it tries only once more. Throws an Error that
// names the receiver but not the URL, which is a secret.
void post_to_webhook(const std::string& url, const std::string& message, const std::stop_token& stop);

}  // namespace lullwork
