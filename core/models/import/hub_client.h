// Asks the hub about one model, and downloads its files.
#pragma once

#include "core/models/import/hub_name.h"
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

// Each call throws NetworkError once it has failed `attempts` times in a row for a cause that may pass.
class HubClient {
 public:
  HubClient(std::string token, WebRoute route, std::stop_token stop);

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
  [[noreturn]] void explain(const WebAnswer& answer, const std::string& file) const;

  std::string token_;
  WebClient web_;
  std::stop_token stop_;
};

}  // namespace lullwork
