// Serves one model on loopback, as the Hugging Face hub would. Like the real hub, it sends large files from another
// host, and small ones through a redirect to itself.
#pragma once

#include <QThread>
#include <functional>
#include <future>
#include <map>
#include <mutex>

#include "core/architecture/model_shape.h"
#include "core/base/files/files.h"

class QTcpSocket;

namespace lullwork {

using FileSet = std::map<std::string, std::string>;

// Returns a Llama with a tied head, which takes about 70 kB in BF16.
ModelShape small_llama();
// Returns that model's files as transformers saves them, with the weights in this many files.
FileSet small_llama_files(int shards = 1, uint64_t seed = 0);

struct HubState {
  std::string commit = std::string(40, 'a');
  FileSet files = small_llama_files();
  // If there is a token, a client without it is refused: the files if the model is gated, and otherwise everything.
  std::string token;
  bool gated = false;
  // True to behave as a mirror that lists no sizes, hashes or card, and ignores ranges.
  bool plain = false;
  // This many of the next requests get status 503.
  int outages = 0;
  // This many of the next requests get status 429, with these lines among their headers.
  int rate_limited = 0;
  std::string rate_limit_headers;
  // These three affect downloads of whole weight files. The connection drops or stalls once, after that many bytes.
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
  // This counts the bytes of weight files, without the requests for their headers.
  int64_t weight_bytes_sent = 0;
};

// While a MockHub lives, the environment points to it and to empty caches.
class MockHub : private QThread {
 public:
  static constexpr const char* model = "owl/small";

  MockHub();
  ~MockHub() override;

  void change(const std::function<void(HubState&)>& edit);
  // Forgets the requests so far, and answers the next ones with a rate limit that names a wait of this many seconds.
  void limit_rate(int requests, int seconds);
  HubState state() const;
  uint16_t port() const { return port_; }
  // Returns the folder that stands in for the user's home.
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
