#include "core/volunteer/mirror_supply.h"

#include <algorithm>

#include "core/base/translation.h"
#include "core/volunteer/partial_blob.h"

namespace lullwork {
namespace {

// A lease is waiting, and the server has the same bytes.
constexpr double patience_seconds = 15;
constexpr int64_t least_bytes_per_second = 20'000;

// Returns false if the mirror lacks the blob.
bool download(const std::string& prefix, const Fence& fence, const BlobRef& blob, const HubAccess& web,
              const BlobFolder& folder) {
  const Path partial = partial_of(blob, folder);
  if (make_room_for(blob, folder) < blob.bytes) {
    const WebCall call{.url = prefix + "/" + blob.hash,
                       .append_to = partial,
                       .max_answer_bytes = blob.bytes,
                       .patience_seconds = patience_seconds,
                       .on_progress = [&](int64_t done) { web.on_progress(done, blob.bytes); },
                       .least_bytes_per_second = least_bytes_per_second,
                       .fence = fence};
    const WebAnswer answer = WebClient(web.route).get(call, web.stop);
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

}  // namespace

bool MirrorSupply::fetch(const BlobRef& blob, const Manifest& manifest, const MirrorAccess& access,
                         const BlobFolder& folder) {
  std::erase_if(since_failure_, [&](const auto& entry) {
    return entry.second.seconds() >= rest_seconds_ || std::ranges::count(manifest.mirrors, entry.first) == 0;
  });
  Fence fence{access.project};
  for (const std::string& prefix : manifest.mirrors) fence.origins.push_back(origin_of(prefix));
  for (const std::string& prefix : manifest.mirrors) {
    if (since_failure_.contains(prefix)) continue;
    try {
      if (download(prefix, fence, blob, access.web, folder)) return true;
    } catch (const std::runtime_error& error) {
      since_failure_[prefix] = {};
      access.web.log(
          translate("work", "The mirror {} failed, and is left alone for a while. {}").with(prefix, error.what()));
    }
  }
  return false;
}

}  // namespace lullwork
