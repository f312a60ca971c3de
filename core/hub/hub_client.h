// Asks the Hugging Face hub about a model or a data set, and downloads its files.
#pragma once

#include "core/base/hex_id.h"
#include "core/hub/hub_name.h"
#include "core/net/web_client.h"

namespace lullwork {

struct HubFile {
  // This is zero while the size is not known.
  int64_t bytes = 0;
  // This may be empty, since the hub states a SHA-256 only for large files.
  Hash hash;
};

struct HubListing {
  // The revision in this name is always a commit.
  HubName name;
  std::string licence;
  // True if the model is neither private nor gated.
  bool is_public = false;
  std::map<std::string, HubFile> files;
  // This is the list "configs" of a data set's card, as JSON. It is empty if the card has none.
  std::string configurations = {};
};

// Says what a client does when the hub's rate limit tells it to wait.
struct RateLimitWait {
  // The client calls this once a second, with the seconds that have passed and the length of the whole wait.
  std::function<void(int64_t waited, int64_t seconds)> report;
  // A request whose waits would add up to more than this fails instead.
  int64_t max_seconds = 3600;
};

// Each call throws NetworkError once it has failed `attempts` times in a row for a temporary cause. A rate limit that
// says when it ends is waited out, and does not count as a failure.
class HubClient {
 public:
  HubClient(std::string token, WebClientOptions route, std::stop_token stop, RateLimitWait rate_limit = {});

  HubListing list(const HubName& name, int attempts);
  // Asks for a file's size and hash, which a mirror's listing may lack.
  HubFile describe(const HubName& name, const std::string& file, int attempts);
  // Returns the first `count` bytes of the file, or all of a shorter file.
  std::string first_bytes(const HubName& name, const std::string& file, int64_t count, int attempts);

  struct Download {
    HubName name;
    std::string file;
    HubFile expected;
    // The download resumes at the end of this file, which is deleted if its hash turns out wrong.
    Path partial;
    std::function<void(int64_t bytes)> progress;
    double idle_timeout_seconds = 60;
  };
  // Returns the file's hash. An attempt that brings new bytes does not count as a failure.
  Hash download(const Download& wanted, int attempts);

 private:
  WebResponse request(WebRequest call, const std::string& file, int attempts);
  WebResponse get_within_rate_limit(const WebRequest& call);
  [[noreturn]] void throw_error_for(const WebResponse& answer, const std::string& file, bool is_data_set) const;

  std::string token_;
  WebClient web_;
  std::stop_token stop_;
  RateLimitWait rate_limit_;
};

}  // namespace lullwork
