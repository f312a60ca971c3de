#include "core/volunteer/cache/mirror_downloader.h"

#include <algorithm>

#include "core/base/text/translation.h"
#include "core/net/url.h"
#include "core/volunteer/cache/partial_blob.h"

namespace lullwork {
namespace {

// A slow mirror is given up soon, since a lease is running and the project's server has the same bytes.
constexpr double mirror_idle_timeout_seconds = 15;
constexpr int64_t min_mirror_bytes_per_second = 20'000;
// The server gets this long to copy a blob to its store.
constexpr double max_copy_seconds = 600;

enum class Source : uint8_t { mirror, store };

// Returns false if the mirror lacks the blob.
bool download_from(const std::string& url, Source source, const AddressPolicy& address_policy, const BlobRef& blob,
                   const WebAccess& web, const BlobFolder& folder) {
  const Path partial = partial_file_of(blob, folder);
  if (prepare_download(blob, folder) < blob.bytes) {
    const WebRequest request{.url = url,
                             .append_to = partial,
                             .max_response_bytes = blob.bytes,
                             .idle_timeout_seconds = mirror_idle_timeout_seconds,
                             .on_progress = [&](int64_t done) { web.on_progress(done, blob.bytes); },
                             .min_bytes_per_second = min_mirror_bytes_per_second,
                             .address_policy = address_policy};
    const auto send = [&] { return WebClient(web.options).get(request, web.stop); };
    const WebResponse response = source == Source::store ? retry_store_request(send, web.stop) : send();
    if (response.status == 404) return false;
    if (!response.succeeded()) fail("It answered with HTTP status {}.", response.status);
  }
  if (!holds_blob(partial, blob)) {
    discard(partial);
    fail("What it sent does not have the hash {}.", blob.hash);
  }
  folder.adopt(partial, blob);
  return true;
}

// Returns "" if the store will not get the blob.
std::string address_in_store(const BlobRef& blob, const MirrorAccess& access) {
  for (const Stopwatch waited; waited.seconds() < max_copy_seconds;) {
    const BlobAddress address = access.address_of(blob.hash);
    if (!address.url.empty() || !address.coming) return address.url;
    access.web.on_progress(0, blob.bytes);
    if (!sleep_for(std::clamp(waited.seconds() / 4, 0.05, 5.0), access.web.stop)) throw Stopped();
  }
  return "";
}

AddressPolicy store_address_policy(const Manifest& manifest, const MirrorAccess& access) {
  if (manifest.store.empty()) fail("The project's manifest names no store.");
  return {access.project_address, {Url(manifest.store).origin()}};
}

}  // namespace

bool send_to_store(const Piece& piece, const Path& file, const Manifest& manifest, const MirrorAccess& access) {
  try {
    const int64_t whole = size_or_zero(file);
    const WebRequest request{.url = piece.url,
                             .on_progress = [&](int64_t done) { access.web.on_progress(done, whole); },
                             .address_policy = store_address_policy(manifest, access),
                             .upload = FilePart{file, piece.offset, piece.bytes}};
    const WebResponse response = retry_store_request(
        [&] { return WebClient(access.web.options).send("PUT", request, access.web.stop); }, access.web.stop);
    if (response.status / 100 != 2) fail("It answered with HTTP status {}.", response.status);
    return true;
  } catch (const Error& error) {
    access.web.log(translate("work", "The project's store did not take the upload. {}").with(error.what()));
    return false;
  }
}

bool MirrorDownloader::try_source(const std::string& source, const std::function<bool()>& download, const Log& log) {
  try {
    return !since_failure_.contains(source) && download();
  } catch (const std::runtime_error& error) {
    since_failure_[source] = {};
    log(translate("work", "The mirror {} failed, and is left alone for a while. {}").with(source, error.what()));
    return false;
  }
}

bool MirrorDownloader::fetch(const BlobRef& blob, const Manifest& manifest, const MirrorAccess& access,
                             const BlobFolder& folder) {
  std::erase_if(since_failure_, [&](const auto& entry) {
    const bool is_listed = entry.first == manifest.store || std::ranges::count(manifest.mirrors, entry.first) > 0;
    return entry.second.seconds() >= cooldown_seconds_ || !is_listed;
  });
  AddressPolicy address_policy{access.project_address};
  for (const std::string& prefix : manifest.mirrors) address_policy.origins.push_back(Url(prefix).origin());
  for (const std::string& prefix : manifest.mirrors) {
    const auto download = [&] {
      return download_from(prefix + "/" + blob.hash.hex(), Source::mirror, address_policy, blob, access.web, folder);
    };
    if (try_source(prefix, download, access.web.log)) return true;
  }
  if (manifest.store.empty() || since_failure_.contains(manifest.store)) return false;
  const std::string url = address_in_store(blob, access);
  const auto download = [&] {
    return download_from(url, Source::store, store_address_policy(manifest, access), blob, access.web, folder);
  };
  return !url.empty() && try_source(manifest.store, download, access.web.log);
}

}  // namespace lullwork
