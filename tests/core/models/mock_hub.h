// A hub on loopback with one model. Like the real one, it sends large files from another host, and small ones by way
// of a redirect to itself.
#pragma once

#include <QThread>
#include <functional>
#include <future>
#include <map>
#include <mutex>

#include "core/base/files/files.h"
#include "core/architecture/model_shape.h"

class QTcpSocket;

namespace lullwork {

using FileSet = std::map<std::string, std::string>;

// A Llama with a tied head, of about 70 kB in BF16.
ModelShape small_llama();
// As transformers saves it, in this many shards.
FileSet small_llama_files(int shards = 1, uint64_t seed = 0);

struct HubState {
  std::string commit = std::string(40, 'a');
  FileSet files = small_llama_files();
  // Whoever lacks this token, if there is one, is turned away: from the files if it is gated, or else from everything.
  std::string token;
  bool gated = false;
  // As a mirror: it lists no sizes, hashes or card, and ignores ranges.
  bool plain = false;
  // The next so many requests get status 503.
  int outages = 0;
  // The next so many get status 429, with these lines among their headers.
  int rate_limited = 0;
  std::string rate_limit_headers;
  // These three affect whole weight files: the line drops or falls silent once, after so many bytes.
  int64_t drop_after = -1;
  int64_t stall_after = -1;
  std::function<void(std::string& bytes)> damage;

  struct Request {
    std::string method;
    std::string path;
    std::string authorisation;
    std::string range;
    bool to_storage = false;
  };
  std::vector<Request> requests;
  // Of weight files, leaving out the requests for their headers.
  int64_t weight_bytes_sent = 0;
};

// While it lives, the environment names it and empty caches.
class MockHub : private QThread {
 public:
  static constexpr const char* model = "owl/small";

  MockHub();
  ~MockHub() override;

  void change(const std::function<void(HubState&)>& edit);
  HubState state() const;
  uint16_t port() const { return port_; }
  // The user's home folder.
  const Path& home() const { return home_.path(); }

 private:
  void run() override;
  void serve(QTcpSocket* client, bool storage);
  std::string answer_hub(const HubState::Request& request) const;
  std::string listing() const;
  void send_file(QTcpSocket* client, const HubState::Request& request);

  ScratchFolder home_;
  mutable std::mutex mutex_;
  HubState state_;
  std::promise<void> listening_;
  uint16_t port_ = 0;
  uint16_t storage_port_ = 0;
};

}  // namespace lullwork
