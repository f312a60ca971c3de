// A WebAccess holds what a transfer needs if its other end is not the project's server: the hub, a mirror or a store.
#pragma once

#include <functional>
#include <stop_token>

#include "core/base/log.h"
#include "core/net/web_client.h"

namespace lullwork {

struct WebAccess {
  WebClientOptions options;
  std::function<void(int64_t done, int64_t bytes)> on_progress = [](int64_t, int64_t) {};
  Log log = log_nowhere;
  std::stop_token stop;
  // While the hub's rate limit is waited out, this function gets a sentence for the user once a second.
  std::function<void(const std::string& sentence)> on_wait = [](const std::string&) {};
};

}  // namespace lullwork
