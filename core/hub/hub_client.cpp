#include "core/hub/hub_client.h"

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>

#include "core/base/binary.h"
#include "core/base/clock.h"
#include "core/base/json.h"
#include "core/base/text/url_text.h"
#include "core/crypto/sha256.h"
#include "core/hub/hub_rate_limit.h"
#include "core/hub/hub_settings.h"
#include "core/hub/model_files.h"
#include "core/net/retry.h"

namespace lullwork {
namespace fs = std::filesystem;
namespace {

constexpr size_t max_listed_files = 200'000;
// This keeps a hub that always names a short wait from being asked without end.
constexpr int max_rate_limit_waits = 5;

// Asking again sooner than the hub allows would not help, so this error ends a call's attempts.
class RateLimited : public NetworkError {
 public:
  using NetworkError::NetworkError;
};

std::string file_url(const HubName& name, const std::string& file) {
  return formatted("{}/{}{}/resolve/{}/{}", hub_endpoint(), name.is_data_set ? "datasets/" : "", name.repository,
                   url_escaped(name.revision), url_escaped(file, "/"));
}

// Returns zero if the text is not a number.
int64_t whole_number(const std::string& text) {
  int64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return std::clamp<int64_t>(number, 0, max_json_integer);
}

// Model cards are written by hand, so a field of another type counts as absent.
std::string card_text(const Json& card, const char* key) {
  if (!has_field(card, key)) return {};
  const Json& value = card.at(key).is_array() && !card.at(key).empty() ? card.at(key).front() : card.at(key);
  const std::string text = value.is_string() ? printable(value.get<std::string>()) : "";
  return text.size() <= max_licence_bytes ? text : "";
}

HubListing listing_from_api(const Json& json, const HubName& name, bool used_token) {
  HubListing listing{.name = {name.repository, hex_field(json, "sha", 20), name.is_data_set}};
  const Json card = json.value("cardData", Json());
  if (name.is_data_set && has_field(card, "configs")) listing.configurations = to_text(card.at("configs"));
  listing.licence = card_text(card, "license");
  if (listing.licence == "other" && !card_text(card, "license_name").empty()) {
    listing.licence = card_text(card, "license_name");
  }
  // A mirror may not say whether the model is private or gated. It then counts as public only if no token was sent.
  listing.is_public =
      json.value("private", Json(used_token)) == false && json.value("gated", Json(used_token)) == false;
  for (const Json& sibling : array_field(json, "siblings", max_listed_files)) {
    HubFile& file = listing.files[text_field(sibling, "rfilename", 4096)];
    if (has_field(sibling, "size")) file.bytes = integer_field(sibling, "size");
    if (has_field(sibling, "lfs")) file.hash = hash_field(object_field(sibling, "lfs"), "sha256");
  }
  return listing;
}

void require_disk_space(const Path& partial, int64_t bytes) {
  std::error_code unknown;
  const auto free_bytes = static_cast<int64_t>(fs::space(partial.parent_path(), unknown).available);
  if (!unknown && free_bytes < bytes) {
    fail("The disk is too full: {} more must go into {}, which has room for {}.", as_size(bytes),
         partial.parent_path().string(), as_size(free_bytes));
  }
}

void require_reachable_hub(const std::string& url, const std::string& file) {
  if (hub_is_offline())
    fail<NetworkError>("HF_HUB_OFFLINE is set, so the hub was not asked{}.", file.empty() ? "" : " for " + file);
  if (Url(url).origin().empty()) fail("HF_ENDPOINT must be an address such as https://huggingface.co.");
}

}  // namespace

HubClient::HubClient(std::string token, WebClientOptions route, std::stop_token stop, RateLimitWait rate_limit)
    : token_(std::move(token)), web_(std::move(route)), stop_(std::move(stop)), rate_limit_(std::move(rate_limit)) {}

HubListing HubClient::list(const HubName& name, int attempts) {
  const std::string url =
      formatted("{}/api/{}/{}/revision/{}?blobs=true", hub_endpoint(), name.is_data_set ? "datasets" : "models",
                name.repository, url_escaped(name.revision));
  const WebResponse answer =
      request({.url = url, .max_response_bytes = 64 << 20, .idle_timeout_seconds = 20}, "", attempts);
  try {
    return listing_from_api(parse_json_object(answer.body, "answer"), name, !token_.empty());
  } catch (const Error& error) {
    // The answer may have come from a captive portal, such as a hotel's page for signing in.
    fail<NetworkError>("{} does not answer as a model hub does. {}", Url(url).origin(), error.what());
  }
}

HubFile HubClient::describe(const HubName& name, const std::string& file, int attempts) {
  const WebResponse answer = request({.url = file_url(name, file), .head = true}, file, attempts);
  // A redirect's own length and ETag are not those of the file.
  const auto header = [&](const char* linked, const char* own) {
    return answer.headers.contains(linked) || !answer.succeeded() ? answer.header(linked) : answer.header(own);
  };
  const std::string tag(trimmed(header("x-linked-etag", "etag"), "W/\""));
  return {whole_number(header("x-linked-size", "content-length")), is_hex(tag, 32) ? Hash(tag) : Hash()};
}

std::string HubClient::first_bytes(const HubName& name, const std::string& file, int64_t count, int attempts) {
  return request({.url = file_url(name, file), .first_bytes = count}, file, attempts).body;
}

Hash HubClient::download(const Download& wanted, int attempts) {
  const auto& [bytes, hash] = wanted.expected;
  if (size_or_zero(wanted.partial) > bytes) fs::remove(wanted.partial);
  // Bytes from before a power cut may be damaged, so a resumed download with a wrong hash gets a second chance.
  for (bool resumed = size_or_zero(wanted.partial) > 0;; resumed = false) {
    const int64_t downloaded = size_or_zero(wanted.partial);
    if (downloaded == 0) write_file(wanted.partial, "");
    if (downloaded < bytes) {
      require_disk_space(wanted.partial, bytes - downloaded);
      request({.url = file_url(wanted.name, wanted.file),
               .append_to = wanted.partial,
               .max_response_bytes = bytes,
               .idle_timeout_seconds = wanted.idle_timeout_seconds,
               .on_progress = wanted.progress},
              wanted.file, attempts);
    }
    Hash found = sha256_of_file(wanted.partial);
    if (hash.empty() || found == hash) return found;
    fs::remove(wanted.partial);
    if (!resumed) fail("The hub sent {} with another SHA-256 than it should have. Try again later.", wanted.file);
  }
}

WebResponse HubClient::request(WebRequest call, const std::string& file, int attempts) {
  require_reachable_hub(call.url, file);
  call.bearer_token = token_;
  const auto downloaded = [&] { return call.append_to ? size_or_zero(*call.append_to) : 0; };
  int64_t most_downloaded = downloaded();
  for (int failures = 1;; ++failures) {
    try {
      WebResponse answer = get_within_rate_limit(call);
      const bool points_elsewhere = call.head && answer.status / 100 == 3;
      if (!answer.succeeded() && !points_elsewhere)
        throw_error_for(answer, file, call.url.starts_with(hub_endpoint() + "/api/datasets/"));
      if (call.append_to && downloaded() < call.max_response_bytes)
        fail<NetworkError>("The hub sent only part of {}.", file);
      return answer;
    } catch (const RateLimited&) {
      throw;
    } catch (const NetworkError&) {
      if (downloaded() > most_downloaded) failures = 1;
      most_downloaded = std::max(most_downloaded, downloaded());
      if (failures >= attempts) throw;
    }
    if (!sleep_for(backoff_seconds(failures), stop_)) throw Stopped();
  }
}

WebResponse HubClient::get_within_rate_limit(const WebRequest& call) {
  int64_t total_seconds = 0;
  for (int waits = 0;; ++waits) {
    WebResponse answer = web_.get(call, stop_);
    const std::optional<int64_t> named = rate_limit_seconds(answer);
    if (!named) return answer;
    // The hub gives whole seconds, and may have rounded down.
    const int64_t seconds = *named + 1;
    total_seconds += seconds;
    if (waits == max_rate_limit_waits || total_seconds > rate_limit_.max_seconds) {
      fail<RateLimited>("{} has had too many requests from here (HTTP status 429), and asks for a wait of {} s.",
                        Url(call.url).origin(), with_commas(*named));
    }
    for (int64_t waited = 0; waited < seconds; ++waited) {
      if (rate_limit_.report) rate_limit_.report(waited, seconds);
      if (!sleep_for(1, stop_)) throw Stopped();
    }
    if (rate_limit_.report) rate_limit_.report(seconds, seconds);
  }
}

void HubClient::throw_error_for(const WebResponse& answer, const std::string& file, bool is_data_set) const {
  const int status = answer.status;
  const std::string hub = Url(hub_endpoint()).origin();
  if (status == 408 || status == 429 || status >= 500) {
    fail<NetworkError>("{} cannot answer now (HTTP status {}).", hub, status);
  }
  const std::string code = answer.header("x-error-code");
  const char* const advice = token_.empty() ? "set HF_TOKEN or run `hf auth login`"
                                            : "check that your token is valid and has the right to read it";
  if (code == "GatedRepo") fail("It is gated. Accept its terms on its page at {}, and {}.", hub, advice);
  if (code == "RevisionNotFound") fail("It has no such branch, tag or commit at {}.", hub);
  const bool refused = status == 401 || status == 403;
  // The hub does not tell strangers whether a private model exists.
  if (file.empty() && (refused || status == 404)) {
    fail("{} has no such {} or will not show it (HTTP status {}). Check the spelling. If it is private or gated, {}.",
         is_data_set ? hub : "There is no such folder, and " + hub, is_data_set ? "data set" : "model", status, advice);
  }
  if (refused) fail("{} refuses {} (HTTP status {}). If it is private or gated, {}.", hub, file, status, advice);
  if (status == 404) fail("{} does not have its file {} (HTTP status 404).", hub, file);
  fail("{} answered with HTTP status {}.", hub, status);
}

}  // namespace lullwork
