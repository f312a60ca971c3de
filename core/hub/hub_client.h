// Asks the hub about one model, and downloads its files.
#pragma once

#include "core/hub/hub_name.h"
#include "core/net/web_client.h"

namespace lullwork {

struct HubFile {
  // Zero while it is not known.
  int64_t bytes = 0;
  // The hub states a SHA-256 only for large files.
  std::string hash;
};

struct HubListing {
  // Its revision is a commit.
  HubName name;
  std::string licence;
  // Neither private nor gated.
  bool open_to_all = false;
  std::map<std::string, HubFile> files;
};

// What a client does when the hub's rate limit tells it to wait.
struct RateLimitWait {
  // As in DownloadWatch.
  std::function<void(int64_t waited, int64_t seconds)> report;
  // A request whose waits would add up to more than this fails instead.
  int64_t most_seconds = 3600;
};

// Each call throws NetworkError once it has failed `attempts` times in a row for a cause that may pass. A rate limit
// that says when it ends is waited out, and is no failure.
class HubClient {
 public:
  HubClient(std::string token, WebRoute route, std::stop_token stop, RateLimitWait rate_limit = {});

  HubListing list(const HubName& name, int attempts);
  // A mirror's listing may lack this.
  HubFile describe(const HubName& name, const std::string& file, int attempts);
  // Fewer, if the file is shorter.
  std::string first_bytes(const HubName& name, const std::string& file, int64_t count, int attempts);

  struct Download {
    HubName name;
    std::string file;
    HubFile expected;
    // Goes on where it ends. It is deleted if its hash turns out wrong.
    Path partial;
    std::function<void(int64_t bytes)> progress;
    double patience_seconds = 60;
  };
  // Returns the hash. An attempt that brings new bytes is no failure.
  std::string download(const Download& wanted, int attempts);

 private:
  WebAnswer ask(WebCall call, const std::string& file, int attempts);
  WebAnswer get_within_rate_limit(const WebCall& call);
  [[noreturn]] void explain(const WebAnswer& answer, const std::string& file) const;

  std::string token_;
  WebClient web_;
  std::stop_token stop_;
  RateLimitWait rate_limit_;
};

}  // namespace lullwork
