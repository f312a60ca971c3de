// A StaticSite serves files over plain HTTP on loopback, as the host of a project list does.
#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "core/http/http_server.h"

namespace lullwork {

class StaticSite {
 public:
  // Returns the file's URL.
  std::string put(const std::string& path, const HttpResponse& response) {
    const std::scoped_lock lock(mutex_);
    files_[path] = response;
    return formatted("http://127.0.0.1:{}{}", server_.port(), path);
  }
  int64_t requests() const { return requests_; }

 private:
  void answer(const HttpRequest& request, Reply& reply) {
    const std::scoped_lock lock(mutex_);
    ++requests_;
    reply.send(files_.contains(request.path) ? files_.at(request.path) : HttpResponse{404});
  }

  std::mutex mutex_;
  std::map<std::string, HttpResponse> files_;
  std::atomic<int64_t> requests_ = 0;
  HttpServer server_{
      "127.0.0.1",
      0,
      nullptr,
      {.upload_slot = [](const std::string&) { return std::nullopt; },
       .count = [](int64_t, int64_t) {},
       .handle = [this](const HttpRequest& request, const std::shared_ptr<Reply>& reply) { answer(request, *reply); }}};
};

}  // namespace lullwork
