// These functions turn errors into the JSON refusals that Lullwork's clients read.
#pragma once

#include "core/http/http_server.h"
#include "core/protocol/refusal.h"

namespace lullwork {

HttpResponse response_to(const Refusal& refusal);

// This is the HTTP server's `error_response`. An HttpError gets the refusal code that has the same status.
HttpResponse refusal_response(const Error& error);

}  // namespace lullwork
