#include "core/storage/bucket.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>

#include "core/base/binary.h"
#include "core/base/environment.h"
#include "core/base/url_text.h"
#include "core/crypto/hmac.h"
#include "core/crypto/sha256.h"
#include "core/net/web_client.h"

namespace lullwork {
namespace {

constexpr std::string_view algorithm = "AWS4-HMAC-SHA256";
// A volunteer waits for the answer, and the server can do without the store.
constexpr double patience_seconds = 15;

// As 20261225T213005Z.
std::string timestamp(int64_t unix_seconds) {
  namespace time = std::chrono;
  const time::year_month_day date{time::sys_days(time::days(unix_seconds / 86'400))};
  const int64_t second = unix_seconds % 86'400;
  return formatted("{:04}{:02}{:02}T{:02}{:02}{:02}Z", static_cast<int>(date.year()),
                   static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()), second / 3600,
                   second / 60 % 60, second % 60);
}

// A store's answers are flat, and what is read of them holds nothing that XML escapes.
std::vector<std::string> elements_of(std::string_view xml, std::string_view name) {
  const std::string opening = formatted("<{}>", name);
  std::vector<std::string> found;
  for (size_t at = xml.find(opening); at != std::string_view::npos; at = xml.find(opening)) {
    xml.remove_prefix(at + opening.size());
    found.emplace_back(xml.substr(0, xml.find('<')));
  }
  return found;
}

bool has_element(const WebAnswer& answer, std::string_view name, const std::string& text) {
  return elements_of(answer.body, name) == std::vector{text};
}

void require_success(const WebAnswer& answer, const BucketPlace& place) {
  if (answer.status / 100 == 2) return;
  fail(
      "The bucket {} answered with HTTP status {} ({}). Check [storage] in project.toml, the keys, and this PC's "
      "clock.",
      place.url, answer.status, printable(joined(elements_of(answer.body, "Code"), " ").substr(0, 100)));
}

}  // namespace

BucketKeys bucket_keys_from_environment() {
  BucketKeys keys{first_variable({"AWS_ACCESS_KEY_ID"}), first_variable({"AWS_SECRET_ACCESS_KEY"}),
                  first_variable({"AWS_SESSION_TOKEN"})};
  if (keys.id.empty() || keys.secret.empty())
    fail("The project has a storage.bucket. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY to its keys.");
  return keys;
}

std::string Bucket::presigned(const BucketRequest& request) const {
  const std::string origin = origin_of(place_.url);
  const size_t host = origin.find("//") + 2;
  const std::string path =
      place_.url.substr(std::min(place_.url.find('/', host), place_.url.size())) + "/" + request.object;
  const std::string now = timestamp(request.signed_at);
  const std::vector<std::string> scope = {now.substr(0, 8), place_.region, "s3", "aws4_request"};

  std::string headers = formatted("host:{}\n", origin.substr(host));
  if (request.body_bytes) headers.insert(0, formatted("content-length:{}\n", *request.body_bytes));
  const std::string header_names = request.body_bytes ? "content-length;host" : "host";

  std::map<std::string, std::string> fields = request.query;
  fields.insert({{"X-Amz-Algorithm", std::string(algorithm)},
                 {"X-Amz-Credential", keys_.id + "/" + joined(scope, "/")},
                 {"X-Amz-Date", now},
                 {"X-Amz-Expires", std::to_string(request.valid_seconds)},
                 {"X-Amz-SignedHeaders", header_names}});
  if (!keys_.session_token.empty()) fields["X-Amz-Security-Token"] = keys_.session_token;
  std::vector<std::string> pairs;
  pairs.reserve(fields.size());
  for (const auto& [name, value] : fields) pairs.push_back(name + "=" + url_escaped(value));
  const std::string query = joined(pairs, "&");

  const std::string canonical = joined({request.method, path, query, headers, header_names, "UNSIGNED-PAYLOAD"}, "\n");
  std::string key = "AWS4" + keys_.secret;
  for (const std::string& part : scope) key = hmac_sha256(key, part);
  const std::string signature =
      hmac_sha256(key, joined({std::string(algorithm), now, joined(scope, "/"), sha256(canonical)}, "\n"));
  return formatted("{}{}?{}&X-Amz-Signature={}", origin, path, query, to_hex(signature));
}

void Bucket::put(const std::string& object, const Path& file, const std::stop_token& stop) const {
  const auto bytes = static_cast<int64_t>(std::filesystem::file_size(file));
  const WebCall call{.url = presigned({.method = "PUT", .object = object, .body_bytes = bytes}),
                     .upload = FilePart{file, 0, bytes}};
  require_success(WebClient().send("PUT", call, stop), place_);
}

std::optional<std::string> Bucket::start_of(const std::string& object, int64_t max_bytes,
                                            const std::stop_token& stop) const {
  WebAnswer answer = WebClient().get(
      {.url = presigned({"GET", object}), .first_bytes = max_bytes, .patience_seconds = patience_seconds}, stop);
  if (answer.status == 404 && !has_element(answer, "Code", "NoSuchBucket")) return std::nullopt;
  // An empty object has no first bytes.
  if (answer.status == 416) return "";
  require_success(answer, place_);
  return std::move(answer.body);
}

void Bucket::remove(const std::string& object, const std::stop_token& stop) const {
  const WebCall call{.url = presigned({"DELETE", object}), .patience_seconds = patience_seconds};
  if (const WebAnswer answer = WebClient().send("DELETE", call, stop); answer.status != 404)
    require_success(answer, place_);
}

std::vector<std::string> Bucket::list(const std::string& prefix, const std::stop_token& stop) const {
  std::vector<std::string> objects;
  BucketRequest request{.method = "GET", .query = {{"list-type", "2"}, {"prefix", prefix}}};
  while (true) {
    const WebAnswer answer = WebClient().get({.url = presigned(request)}, stop);
    require_success(answer, place_);
    const std::vector<std::string> page = elements_of(answer.body, "Key");
    objects.insert(objects.end(), page.begin(), page.end());
    if (page.empty() || !has_element(answer, "IsTruncated", "true")) return objects;
    request.query["start-after"] = page.back();
  }
}

}  // namespace lullwork
