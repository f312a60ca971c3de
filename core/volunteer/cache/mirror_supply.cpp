#include "core/volunteer/cache/mirror_supply.h"

#include <algorithm>

#include "core/base/text/translation.h"
#include "core/volunteer/cache/partial_blob.h"

namespace lullwork {
namespace {

// A lease is waiting, and the server has the same bytes.
constexpr double patience_seconds = 15;
constexpr int64_t least_bytes_per_second = 20'000;
constexpr double longest_copy_seconds = 600;

enum class Source : uint8_t { mirror, store };

// Returns false if the mirror lacks the blob.
bool download_from(const std::string& url, Source source, const Fence& fence, const BlobRef& blob, const HubAccess& web,
                   const BlobFolder& folder) {
  const Path partial = partial_of(blob, folder);
  if (make_room_for(blob, folder) < blob.bytes) {
    const WebCall call{.url = url,
                       .append_to = partial,
                       .max_answer_bytes = blob.bytes,
                       .patience_seconds = patience_seconds,
                       .on_progress = [&](int64_t done) { web.on_progress(done, blob.bytes); },
                       .least_bytes_per_second = least_bytes_per_second,
                       .fence = fence};
    const auto ask = [&] { return WebClient(web.route).get(call, web.stop); };
    const WebAnswer answer = source == Source::store ? ask_store_patiently(ask, web.stop) : ask();
    if (answer.status == 404) return false;
    if (!answer.succeeded()) fail("It answered with HTTP status {}.", answer.status);
  }
  if (!holds_blob(partial, blob)) {
    discard(partial);
    fail("What it sent does not have the hash {}.", blob.hash);
  }
  folder.adopt(partial, blob);
  return true;
}

// Empty if the store will not have the blob.
std::string address_in_store(const BlobRef& blob, const MirrorAccess& access) {
  for (const Stopwatch waited; waited.seconds() < longest_copy_seconds;) {
    const BlobAddress address = access.address_of(blob.hash);
    if (!address.url.empty() || !address.coming) return address.url;
    access.web.on_progress(0, blob.bytes);
    if (!sleep_for(std::clamp(waited.seconds() / 4, 0.05, 5.0), access.web.stop)) throw Stopped();
  }
  return "";
}

Fence around_store(const Manifest& manifest, const MirrorAccess& access) {
  if (manifest.store.empty()) fail("The project's manifest names no store.");
  return {access.project, {origin_of(manifest.store)}};
}

}  // namespace

bool send_to_store(const Piece& piece, const Path& file, const Manifest& manifest, const MirrorAccess& access) {
  try {
    const int64_t whole = size_or_zero(file);
    const WebCall call{.url = piece.url,
                       .on_progress = [&](int64_t done) { access.web.on_progress(done, whole); },
                       .fence = around_store(manifest, access),
                       .upload = FilePart{file, piece.offset, piece.bytes}};
    const WebAnswer answer = ask_store_patiently(
        [&] { return WebClient(access.web.route).send("PUT", call, access.web.stop); }, access.web.stop);
    if (answer.status / 100 != 2) fail("It answered with HTTP status {}.", answer.status);
    return true;
  } catch (const Error& error) {
    access.web.log(translate("work", "The project's store did not take the upload. {}").with(error.what()));
    return false;
  }
}

bool MirrorSupply::try_source(const std::string& source, const std::function<bool()>& download, const Log& log) {
  try {
    return !since_failure_.contains(source) && download();
  } catch (const std::runtime_error& error) {
    since_failure_[source] = {};
    log(translate("work", "The mirror {} failed, and is left alone for a while. {}").with(source, error.what()));
    return false;
  }
}

bool MirrorSupply::fetch(const BlobRef& blob, const Manifest& manifest, const MirrorAccess& access,
                         const BlobFolder& folder) {
  std::erase_if(since_failure_, [&](const auto& entry) {
    const bool is_listed = entry.first == manifest.store || std::ranges::count(manifest.mirrors, entry.first) > 0;
    return entry.second.seconds() >= rest_seconds_ || !is_listed;
  });
  Fence fence{access.project};
  for (const std::string& prefix : manifest.mirrors) fence.origins.push_back(origin_of(prefix));
  for (const std::string& prefix : manifest.mirrors) {
    const auto download = [&] {
      return download_from(prefix + "/" + blob.hash, Source::mirror, fence, blob, access.web, folder);
    };
    if (try_source(prefix, download, access.web.log)) return true;
  }
  if (manifest.store.empty() || since_failure_.contains(manifest.store)) return false;
  const std::string url = address_in_store(blob, access);
  const auto download = [&] {
    return download_from(url, Source::store, around_store(manifest, access), blob, access.web, folder);
  };
  return !url.empty() && try_source(manifest.store, download, access.web.log);
}

}  // namespace lullwork
