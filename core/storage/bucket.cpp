#include "core/storage/bucket.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>

#include "core/base/binary.h"
#include "core/base/process/environment.h"
#include "core/base/text/url_text.h"
#include "core/crypto/hmac.h"
#include "core/crypto/sha256.h"
#include "core/net/url.h"
#include "core/net/web_client.h"

namespace lullwork {
namespace {

constexpr std::string_view algorithm = "AWS4-HMAC-SHA256";
// The timeout is short because a volunteer is waiting, and the server can do without the store.
constexpr double idle_timeout_seconds = 15;

// Writes the time in the form 20261225T213005Z.
std::string timestamp(int64_t unix_seconds) {
  namespace time = std::chrono;
  const time::year_month_day date{time::sys_days(time::days(unix_seconds / 86'400))};
  const int64_t second = unix_seconds % 86'400;
  return formatted("{:04}{:02}{:02}T{:02}{:02}{:02}Z", static_cast<int>(date.year()),
                   static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()), second / 3600,
                   second / 60 % 60, second % 60);
}

// Returns the text of each element of this name. A store's XML is flat, and the values that are read hold nothing that
// XML escapes.
std::vector<std::string> elements_of(std::string_view xml, std::string_view name) {
  const std::string opening = formatted("<{}>", name);
  std::vector<std::string> found;
  for (size_t start = xml.find(opening); start != std::string_view::npos; start = xml.find(opening)) {
    xml.remove_prefix(start + opening.size());
    found.emplace_back(xml.substr(0, xml.find('<')));
  }
  return found;
}

// Returns the content of each element of this name, including the elements inside it.
std::vector<std::string_view> sections_of(std::string_view xml, std::string_view name) {
  const std::string opening = formatted("<{}>", name);
  const std::string closing = formatted("</{}>", name);
  std::vector<std::string_view> found;
  for (size_t start = xml.find(opening); start != std::string_view::npos; start = xml.find(opening)) {
    xml.remove_prefix(start + opening.size());
    found.push_back(xml.substr(0, xml.find(closing)));
  }
  return found;
}

// Returns an empty string if there is no such element.
std::string first_element(std::string_view xml, std::string_view name) {
  const std::vector<std::string> found = elements_of(xml, name);
  return found.empty() ? "" : found.front();
}

// Some stores lack a kind of listing, and credentials that were made for an unversioned bucket may not be allowed to
// use it.
bool is_unavailable_listing(const WebResponse& response) {
  return response.status == 400 || response.status == 403 || response.status == 405 || response.status == 501;
}

bool has_element(const WebResponse& response, std::string_view name, const std::string& text) {
  return elements_of(response.body, name) == std::vector{text};
}

void require_success(const WebResponse& response, const BucketLocation& location) {
  if (response.status / 100 == 2) return;
  fail(
      "The bucket {} answered with HTTP status {} ({}). Check [storage] in project.toml, the keys, and this PC's "
      "clock.",
      location.url, response.status, printable(joined(elements_of(response.body, "Code"), " ").substr(0, 100)));
}

}  // namespace

BucketCredentials bucket_credentials_from_environment() {
  BucketCredentials credentials{first_environment_variable({"AWS_ACCESS_KEY_ID"}),
                                first_environment_variable({"AWS_SECRET_ACCESS_KEY"}),
                                first_environment_variable({"AWS_SESSION_TOKEN"})};
  if (credentials.id.empty() || credentials.secret.empty())
    fail("The project has a storage.bucket. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY to its keys.");
  return credentials;
}

std::string Bucket::presigned(const BucketRequest& request) const {
  const std::string origin = Url(location_.url).origin();
  const std::string path = formatted("{}/{}", Url::split(location_.url).rest, request.object);
  const std::string now = timestamp(request.signed_at);
  const std::vector<std::string> scope = {now.substr(0, 8), location_.region, "s3", "aws4_request"};

  std::string headers = formatted("host:{}\n", Url::split(origin).authority);
  if (request.body_bytes) headers.insert(0, formatted("content-length:{}\n", *request.body_bytes));
  const std::string header_names = request.body_bytes ? "content-length;host" : "host";

  std::map<std::string, std::string> fields = request.query;
  fields.insert({{"X-Amz-Algorithm", std::string(algorithm)},
                 {"X-Amz-Credential", credentials_.id + "/" + joined(scope, "/")},
                 {"X-Amz-Date", now},
                 {"X-Amz-Expires", std::to_string(request.valid_seconds)},
                 {"X-Amz-SignedHeaders", header_names}});
  if (!credentials_.session_token.empty()) fields["X-Amz-Security-Token"] = credentials_.session_token;
  std::vector<std::string> pairs;
  pairs.reserve(fields.size());
  for (const auto& [name, value] : fields) pairs.push_back(name + "=" + url_escaped(value));
  const std::string query = joined(pairs, "&");

  const std::string canonical = joined({request.method, path, query, headers, header_names, "UNSIGNED-PAYLOAD"}, "\n");
  std::string key = "AWS4" + credentials_.secret;
  for (const std::string& part : scope) key = hmac_sha256(key, part);
  const std::string signature =
      hmac_sha256(key, joined({std::string(algorithm), now, joined(scope, "/"), sha256(canonical).hex()}, "\n"));
  return formatted("{}{}?{}&X-Amz-Signature={}", origin, path, query, to_hex(signature));
}

WebResponse Bucket::send(const BucketRequest& request, WebRequest web_request, const std::stop_token& stop) const {
  web_request.url = presigned(request);
  const auto once = [&] {
    WebResponse response = request.method == "GET" ? WebClient().get(web_request, stop)
                                                   : WebClient().send(request.method, web_request, stop);
    // S3 sends the status before it joins an upload's parts, so a failure there comes in the body.
    if (request.method == "POST" && response.status == 200 && !sections_of(response.body, "Error").empty())
      response.status = 500;
    return response;
  };
  return retry_store_request(once, stop);
}

void Bucket::put(const std::string& object, const Path& file, const std::stop_token& stop) const {
  const auto bytes = static_cast<int64_t>(std::filesystem::file_size(file));
  if (bytes <= part_bytes_) {
    return require_success(
        send({.method = "PUT", .object = object, .body_bytes = bytes}, {.upload = FilePart{file, 0, bytes}}, stop),
        location_);
  }
  const WebResponse started = send({"POST", object, {{"uploads", ""}}}, {}, stop);
  require_success(started, location_);
  const std::string upload_id = first_element(started.body, "UploadId");
  try {
    put_in_parts(object, file, upload_id, stop);
  } catch (const Error&) {
    // The store charges for the parts until the upload is aborted.
    delete_with(object, {{"uploadId", upload_id}}, stop);
    throw;
  }
}

void Bucket::put_in_parts(const std::string& object, const Path& file, const std::string& upload_id,
                          const std::stop_token& stop) const {
  const auto whole = static_cast<int64_t>(std::filesystem::file_size(file));
  std::string parts;
  for (int64_t offset = 0; offset < whole; offset += part_bytes_) {
    const std::string number = std::to_string((offset / part_bytes_) + 1);
    const int64_t bytes = std::min(part_bytes_, whole - offset);
    const WebResponse response = send({"PUT", object, {{"partNumber", number}, {"uploadId", upload_id}}, bytes},
                                      {.upload = FilePart{file, offset, bytes}}, stop);
    require_success(response, location_);
    parts += formatted("<Part><PartNumber>{}</PartNumber><ETag>{}</ETag></Part>", number, response.header("etag"));
  }
  const std::string list = "<CompleteMultipartUpload>" + parts + "</CompleteMultipartUpload>";
  require_success(send({"POST", object, {{"uploadId", upload_id}}}, {.body = list}, stop), location_);
}

std::optional<std::string> Bucket::first_bytes_of(const std::string& object, int64_t max_bytes,
                                                  const std::stop_token& stop) const {
  WebResponse response =
      send({"GET", object}, {.first_bytes = max_bytes, .idle_timeout_seconds = idle_timeout_seconds}, stop);
  if (response.status == 404 && !has_element(response, "Code", "NoSuchBucket")) return std::nullopt;
  // An empty object has no first bytes.
  if (response.status == 416) return "";
  require_success(response, location_);
  return std::move(response.body);
}

bool Bucket::is_public(const std::string& object, const std::stop_token& stop) const {
  const WebRequest web_request{
      .url = location_.url + "/" + object, .head = true, .idle_timeout_seconds = idle_timeout_seconds};
  const WebResponse response = retry_store_request([&] { return WebClient().get(web_request, stop); }, stop);
  // A server error does not show that the object is private.
  if (response.status >= 500 || response.status == 429) require_success(response, location_);
  return response.succeeded();
}

WebResponse Bucket::delete_with(const std::string& object, std::map<std::string, std::string> query,
                                const std::stop_token& stop) const {
  WebResponse response =
      send({"DELETE", object, std::move(query)}, {.idle_timeout_seconds = idle_timeout_seconds}, stop);
  if (response.status != 404) require_success(response, location_);
  return response;
}

void Bucket::remove(const std::string& object, const std::stop_token& stop) const {
  const auto remove_versions = [&] {
    std::vector<Version> found = versions(object, stop);
    std::erase_if(found, [&](const Version& version) { return version.object != object; });
    // An unversioned bucket lists each object with the id "null", and its credentials may not be allowed to delete by
    // id.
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
        location_.url);
  }
}

std::vector<Bucket::Version> Bucket::versions(const std::string& prefix, const std::stop_token& stop) const {
  std::vector<Version> found;
  BucketRequest request{.method = "GET", .query = {{"versions", ""}, {"prefix", prefix}}};
  while (true) {
    const WebResponse response = send(request, {.idle_timeout_seconds = idle_timeout_seconds}, stop);
    if (is_unavailable_listing(response)) return found;
    require_success(response, location_);
    // The markers come last, since deleting one first would bring back what it hides.
    for (const std::string_view kind : {"Version", "DeleteMarker"}) {
      for (const std::string_view entry : sections_of(response.body, kind)) {
        found.push_back({first_element(entry, "Key"), first_element(entry, "VersionId"),
                         kind == "DeleteMarker" || first_element(entry, "IsLatest") == "false"});
      }
    }
    const std::string next = first_element(response.body, "NextKeyMarker");
    if (next.empty() || !has_element(response, "IsTruncated", "true")) return found;
    request.query["key-marker"] = next;
    request.query["version-id-marker"] = first_element(response.body, "NextVersionIdMarker");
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
  const WebResponse response = send({.method = "GET", .query = {{"uploads", ""}, {"prefix", prefix}}}, {}, stop);
  if (is_unavailable_listing(response)) return;
  require_success(response, location_);
  for (const std::string_view upload : sections_of(response.body, "Upload"))
    delete_with(first_element(upload, "Key"), {{"uploadId", first_element(upload, "UploadId")}}, stop);
}

std::vector<std::string> Bucket::list(const std::string& prefix, const std::stop_token& stop) const {
  std::vector<std::string> objects;
  BucketRequest request{.method = "GET", .query = {{"list-type", "2"}, {"prefix", prefix}}};
  while (true) {
    const WebResponse response = send(request, {}, stop);
    require_success(response, location_);
    const std::vector<std::string> page = elements_of(response.body, "Key");
    objects.insert(objects.end(), page.begin(), page.end());
    if (page.empty() || !has_element(response, "IsTruncated", "true")) return objects;
    request.query["start-after"] = page.back();
  }
}

}  // namespace lullwork
