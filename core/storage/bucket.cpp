#include "core/storage/bucket.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>

#include "core/base/binary.h"
#include "core/base/process/environment.h"
#include "core/base/text/url_text.h"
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

// The content of each element of this name, with the elements inside it.
std::vector<std::string_view> sections_of(std::string_view xml, std::string_view name) {
  const std::string opening = formatted("<{}>", name);
  const std::string closing = formatted("</{}>", name);
  std::vector<std::string_view> found;
  for (size_t at = xml.find(opening); at != std::string_view::npos; at = xml.find(opening)) {
    xml.remove_prefix(at + opening.size());
    found.push_back(xml.substr(0, xml.find(closing)));
  }
  return found;
}

// Empty if there is none.
std::string first_element(std::string_view xml, std::string_view name) {
  const std::vector<std::string> found = elements_of(xml, name);
  return found.empty() ? "" : found.front();
}

// Some stores lack a listing, and keys that were made for an unversioned bucket may not be allowed it.
bool is_unavailable_listing(const WebAnswer& answer) {
  return answer.status == 400 || answer.status == 403 || answer.status == 405 || answer.status == 501;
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

WebAnswer Bucket::ask(const BucketRequest& request, WebCall call, const std::stop_token& stop) const {
  call.url = presigned(request);
  const auto once = [&] {
    WebAnswer answer =
        request.method == "GET" ? WebClient().get(call, stop) : WebClient().send(request.method, call, stop);
    // S3 sends the status before it joins an upload's parts, so a failure there comes in the body.
    if (request.method == "POST" && answer.status == 200 && !sections_of(answer.body, "Error").empty())
      answer.status = 500;
    return answer;
  };
  return ask_store_patiently(once, stop);
}

void Bucket::put(const std::string& object, const Path& file, const std::stop_token& stop) const {
  const auto bytes = static_cast<int64_t>(std::filesystem::file_size(file));
  if (bytes <= part_bytes_) {
    return require_success(
        ask({.method = "PUT", .object = object, .body_bytes = bytes}, {.upload = FilePart{file, 0, bytes}}, stop),
        place_);
  }
  const WebAnswer begun = ask({"POST", object, {{"uploads", ""}}}, {}, stop);
  require_success(begun, place_);
  const std::string upload = first_element(begun.body, "UploadId");
  try {
    put_in_parts(object, file, upload, stop);
  } catch (const Error&) {
    // The parts are charged for until then.
    delete_with(object, {{"uploadId", upload}}, stop);
    throw;
  }
}

void Bucket::put_in_parts(const std::string& object, const Path& file, const std::string& upload,
                          const std::stop_token& stop) const {
  const auto whole = static_cast<int64_t>(std::filesystem::file_size(file));
  std::string parts;
  for (int64_t offset = 0; offset < whole; offset += part_bytes_) {
    const std::string number = std::to_string((offset / part_bytes_) + 1);
    const int64_t bytes = std::min(part_bytes_, whole - offset);
    const WebAnswer answer = ask({"PUT", object, {{"partNumber", number}, {"uploadId", upload}}, bytes},
                                 {.upload = FilePart{file, offset, bytes}}, stop);
    require_success(answer, place_);
    parts += formatted("<Part><PartNumber>{}</PartNumber><ETag>{}</ETag></Part>", number, answer.header("etag"));
  }
  const std::string list = "<CompleteMultipartUpload>" + parts + "</CompleteMultipartUpload>";
  require_success(ask({"POST", object, {{"uploadId", upload}}}, {.body = list}, stop), place_);
}

std::optional<std::string> Bucket::start_of(const std::string& object, int64_t max_bytes,
                                            const std::stop_token& stop) const {
  WebAnswer answer = ask({"GET", object}, {.first_bytes = max_bytes, .patience_seconds = patience_seconds}, stop);
  if (answer.status == 404 && !has_element(answer, "Code", "NoSuchBucket")) return std::nullopt;
  // An empty object has no first bytes.
  if (answer.status == 416) return "";
  require_success(answer, place_);
  return std::move(answer.body);
}

bool Bucket::is_public(const std::string& object, const std::stop_token& stop) const {
  const WebCall call{.url = place_.url + "/" + object, .head = true, .patience_seconds = patience_seconds};
  const WebAnswer answer = ask_store_patiently([&] { return WebClient().get(call, stop); }, stop);
  // A store that is failing has not said no.
  if (answer.status >= 500 || answer.status == 429) require_success(answer, place_);
  return answer.succeeded();
}

WebAnswer Bucket::delete_with(const std::string& object, std::map<std::string, std::string> query,
                              const std::stop_token& stop) const {
  WebAnswer answer = ask({"DELETE", object, std::move(query)}, {.patience_seconds = patience_seconds}, stop);
  if (answer.status != 404) require_success(answer, place_);
  return answer;
}

void Bucket::remove(const std::string& object, const std::stop_token& stop) const {
  const auto remove_versions = [&] {
    std::vector<Version> found = versions(object, stop);
    std::erase_if(found, [&](const Version& version) { return version.object != object; });
    // An unversioned bucket lists each object with this id, and its keys need not be allowed to delete by id.
    if (found.size() == 1 && found.front().id == "null" && !found.front().is_hidden) return false;
    for (const Version& version : found) delete_with(object, {{"versionId", version.id}}, stop);
    return !found.empty();
  };
  if (!is_unversioned_ && remove_versions()) return;
  const bool left_marker = delete_with(object, {}, stop).header("x-amz-delete-marker") == "true";
  is_unversioned_ = !left_marker;
  if (left_marker && !remove_versions()) {
    fail(
        "The bucket {} keeps versions, and these keys cannot list them, so nothing is ever really deleted. Allow "
        "s3:ListBucketVersions and s3:DeleteObjectVersion.",
        place_.url);
  }
}

std::vector<Bucket::Version> Bucket::versions(const std::string& prefix, const std::stop_token& stop) const {
  std::vector<Version> found;
  BucketRequest request{.method = "GET", .query = {{"versions", ""}, {"prefix", prefix}}};
  while (true) {
    const WebAnswer answer = ask(request, {.patience_seconds = patience_seconds}, stop);
    if (is_unavailable_listing(answer)) return found;
    require_success(answer, place_);
    // The markers come last, since deleting one first would bring back what it hides.
    for (const std::string_view kind : {"Version", "DeleteMarker"}) {
      for (const std::string_view entry : sections_of(answer.body, kind)) {
        found.push_back({first_element(entry, "Key"), first_element(entry, "VersionId"),
                         kind == "DeleteMarker" || first_element(entry, "IsLatest") == "false"});
      }
    }
    const std::string next = first_element(answer.body, "NextKeyMarker");
    if (next.empty() || !has_element(answer, "IsTruncated", "true")) return found;
    request.query["key-marker"] = next;
    request.query["version-id-marker"] = first_element(answer.body, "NextVersionIdMarker");
  }
}

void Bucket::remove_hidden_versions(const std::string& prefix, const std::stop_token& stop) const {
  for (const Version& version : versions(prefix, stop)) {
    if (version.id != "null") is_unversioned_ = false;
    if (version.is_hidden) delete_with(version.object, {{"versionId", version.id}}, stop);
  }
}

// One page is enough, since a server has only a few uploads under way when it stops.
void Bucket::remove_unfinished_uploads(const std::string& prefix, const std::stop_token& stop) const {
  const WebAnswer answer = ask({.method = "GET", .query = {{"uploads", ""}, {"prefix", prefix}}}, {}, stop);
  if (is_unavailable_listing(answer)) return;
  require_success(answer, place_);
  for (const std::string_view upload : sections_of(answer.body, "Upload"))
    delete_with(first_element(upload, "Key"), {{"uploadId", first_element(upload, "UploadId")}}, stop);
}

std::vector<std::string> Bucket::list(const std::string& prefix, const std::stop_token& stop) const {
  std::vector<std::string> objects;
  BucketRequest request{.method = "GET", .query = {{"list-type", "2"}, {"prefix", prefix}}};
  while (true) {
    const WebAnswer answer = ask(request, {}, stop);
    require_success(answer, place_);
    const std::vector<std::string> page = elements_of(answer.body, "Key");
    objects.insert(objects.end(), page.begin(), page.end());
    if (page.empty() || !has_element(answer, "IsTruncated", "true")) return objects;
    request.query["start-after"] = page.back();
  }
}

}  // namespace lullwork
