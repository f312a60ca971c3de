#include "core/volunteer/cache/hub_downloader.h"

#include <algorithm>

#include "core/base/text/translation.h"
#include "core/crypto/sha256.h"
#include "core/hub/hub_client.h"
#include "core/hub/mapped_weights.h"
#include "core/tensors/files/safetensors.h"
#include "core/volunteer/cache/partial_blob.h"

namespace lullwork {
namespace {

// Both limits are low, since a lease is running and the project's server has the same bytes.
constexpr int hub_attempts = 2;
constexpr double hub_idle_timeout_seconds = 20;
// The hub renews its quotas every five minutes. One such wait costs less than sending the model from the owner's PC.
constexpr int64_t max_rate_limit_seconds = 330;

void download_from_hub(const HubSource& source, const std::vector<HubSource::File>& files, const WebAccess& access,
                       const BlobFolder& folder) {
  const auto report_wait = [&](int64_t waited, int64_t seconds) {
    const std::string sentence =
        translate("work", "Waiting {} s for the model hub, which limits its requests.").with(seconds - waited);
    if (waited == 0) access.log(sentence);
    access.on_wait(sentence);
  };
  HubClient hub("", access.options, access.stop, {report_wait, max_rate_limit_seconds});
  make_folder(folder.incoming_folder());
  int64_t total = 0;
  for (const HubSource::File& file : files) total += file.blob.bytes;
  int64_t before = 0;
  for (const auto& [name, blob] : files) {
    hub.download({.name = {source.repository, source.revision},
                  .file = name,
                  .expected = {blob.bytes, blob.hash},
                  .partial = partial_file_of(blob, folder),
                  .progress = [&](int64_t done) { access.on_progress(before + done, total); },
                  .idle_timeout_seconds = hub_idle_timeout_seconds},
                 hub_attempts);
    before += blob.bytes;
  }
}

}  // namespace

bool HubDownloader::fetch_file(const BlobRef& blob, const Manifest& manifest, const WebAccess& access,
                               const BlobFolder& folder) {
  if (!manifest.hub) return false;
  const HubSource& source = *manifest.hub;
  const auto file = std::ranges::find(source.files, blob, &HubSource::File::blob);
  return file != source.files.end() && attempt(access, [&] {
           download_from_hub(source, {*file}, access, folder);
           folder.adopt(partial_file_of(blob, folder), blob);
         });
}

bool HubDownloader::fetch_snapshot(int64_t snapshot_bytes, const Manifest& manifest, const WebAccess& access,
                                   const BlobFolder& folder) {
  if (!manifest.hub) return false;
  const HubSource& source = *manifest.hub;
  std::vector<Path> paths;
  // The hub's files may also hold masks and the copy of a tied head, but far larger files are not worth downloading.
  int64_t allowed = 2 * snapshot_bytes;
  for (const HubSource::File& file : source.files) {
    paths.push_back(partial_file_of(file.blob, folder));
    allowed -= file.blob.bytes;
    if (allowed < 0) return false;
  }
  const bool made = attempt(access, [&] {
    download_from_hub(source, source.files, access, folder);
    const std::string snapshot = encode_safetensors(MappedWeights(manifest.model, paths).decoded());
    if (sha256(snapshot) != source.snapshot) fail("Its files do not give the project's first weights.");
    folder.add(snapshot);
  });
  std::error_code ignored;
  for (const Path& path : paths) std::filesystem::remove(path, ignored);
  return made;
}

bool HubDownloader::attempt(const WebAccess& access, const std::function<void()>& work) {
  if (failed_) return false;
  try {
    work();
  } catch (const std::runtime_error& error) {
    failed_ = true;
    access.log(formatted("The hub did not give the model, so the project's server will. {}", error.what()));
  }
  return !failed_;
}

}  // namespace lullwork
