#include "core/hub/hub_cache.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/binary.h"
#include "core/base/clock.h"
#include "core/base/files/durable_files.h"
#include "core/base/json.h"
#include "core/base/text/url_text.h"
#include "core/crypto/sha256.h"
#include "core/hub/hub_settings.h"
#include "core/hub/mapped_weights.h"

namespace lullwork {
namespace fs = std::filesystem;
namespace {

constexpr int listing_version = 1;
constexpr const char* listing_file = "lullwork-listing.json";
constexpr int request_attempts = 4;
constexpr int download_attempts = 8;
constexpr int64_t max_small_bytes = 256 << 20;
constexpr int64_t usual_header_bytes = 64 << 10;
constexpr double lock_poll_seconds = 0.2;

// Both caches have this layout: the file refs/REVISION names a commit, whose files are in snapshots/COMMIT.
Path repository_in(const Path& cache, const HubName& name) {
  std::string repository = name.repository;
  return cache / ((name.is_data_set ? "datasets--" : "models--") + repository.replace(repository.find('/'), 1, "--"));
}

std::string listing_to_text(const HubListing& listing) {
  Json files = Json::object();
  for (const auto& [name, file] : listing.files) files[name] = {{"bytes", file.bytes}, {"hash", file.hash}};
  return to_text({{"version", listing_version},
                  {"repository", listing.name.repository},
                  {"commit", listing.name.revision},
                  {"licence", listing.licence},
                  {"open_to_all", listing.is_public},
                  {"files", files},
                  {"is_data_set", listing.name.is_data_set},
                  {"configurations", listing.configurations}});
}

HubListing read_listing(const Path& folder) {
  const Path path = folder / listing_file;
  const Json json = parse_json_object(read_file(path), "file " + path.string());
  require_version("model listing", integer_field(json, "version"), listing_version);
  const std::optional<HubName> name =
      parse_hub_name(text_field(json, "repository") + "@" + hex_field(json, "commit", 20));
  if (!name) fail("{} names no model. Delete it.", path.string());
  HubListing listing{*name, text_field(json, "licence"), bool_field(json, "open_to_all")};
  listing.name.is_data_set = flag_field(json, "is_data_set");
  if (has_field(json, "configurations")) listing.configurations = text_field(json, "configurations", max_small_bytes);
  for (const auto& [file, info] : object_field(json, "files", max_json_integer).items()) {
    listing.files[file] = {integer_field(info, "bytes"), Hash(text_field(info, "hash"))};
  }
  return listing;
}

// Hugging Face's cache links each large file to a blob that is named by its SHA-256.
HubFile describe_cached_file(const Path& path) {
  std::error_code absent;
  const std::string blob = fs::read_symlink(path, absent).filename().string();
  return {size_or_zero(path), is_hex(blob, 32) ? Hash(blob) : Hash()};
}

std::optional<HubListing> cached_listing(const HubName& name) {
  const std::optional<Path> ours = snapshot_in(repository_in(own_model_cache(), name), name.revision);
  if (ours && fs::exists(*ours / listing_file)) return read_listing(*ours);
  const std::optional<Path> theirs = snapshot_in(repository_in(hugging_face_cache(), name), name.revision);
  // Without its listing, nothing says whether a data set's files are all there.
  if (!theirs || name.is_data_set) return std::nullopt;
  HubListing listing{.name = {name.repository, theirs->filename().string()}};
  for (const std::string& file : files_in(*theirs).names) listing.files[file] = describe_cached_file(*theirs / file);
  return listing;
}

std::unique_ptr<FolderLock> lock_if_free(const Path& folder) {
  try {
    return std::make_unique<FolderLock>(folder);
  } catch (const FolderInUse&) {
    return nullptr;
  }
}

bool has_size(const Path& path, int64_t bytes) { return fs::is_regular_file(path) && size_or_zero(path) == bytes; }

}  // namespace

std::optional<Path> snapshot_in(const Path& repository_folder, const std::string& revision) {
  const Path reference = repository_folder / "refs" / revision;
  const std::string commit = size_or_zero(reference) > 0 ? std::string(trimmed(read_file(reference))) : revision;
  const Path snapshot = repository_folder / "snapshots" / commit;
  return is_hex(commit, 20) && fs::is_directory(snapshot) ? std::optional(snapshot) : std::nullopt;
}

CachedCommit::CachedCommit(const HubName& name, const DownloadMonitor& monitor)
    : monitor_(monitor), hub_(hub_token(), {}, monitor.stop, {monitor.on_rate_limit}) {
  const bool known = snapshot_in(repository_in(own_model_cache(), name), name.revision) ||
                     snapshot_in(repository_in(hugging_face_cache(), name), name.revision);
  try {
    listing_ = hub_.list(name, known ? 1 : request_attempts);
    revision_ = name.revision;
  } catch (const NetworkError& error) {
    const std::optional<HubListing> cached = cached_listing(name);
    if (!cached)
      fail<NetworkError>("There is {}no copy in the cache. {}", name.is_data_set ? "" : "no such folder, and ",
                         error.what());
    listing_ = *cached;
    outage_ = error.what();
  }
}

CachedCommit::CachedCommit(const Path& folder, const DownloadMonitor& monitor)
    : monitor_(monitor), hub_(hub_token(), {}, monitor.stop, {monitor.on_rate_limit}), listing_(read_listing(folder)) {}

bool CachedCommit::is_cached_commit(const Path& folder) {
  const Path cache = folder.parent_path().parent_path().parent_path();
  return fs::exists(folder / listing_file) && cache == own_model_cache();
}

Path CachedCommit::folder() const {
  return repository_in(own_model_cache(), listing_.name) / "snapshots" / listing_.name.revision;
}

Path CachedCommit::hugging_face_copy(const std::string& file) const {
  return repository_in(hugging_face_cache(), listing_.name) / "snapshots" / listing_.name.revision / file;
}

void CachedCommit::require_hub(const std::string& file) const {
  if (!outage_.empty()) fail<NetworkError>("Its {} is not in the cache. {}", file, outage_);
}

ModelFiles CachedCommit::files() {
  ModelFiles files{.fetch = [this](const std::string& file) { return fetch_small(file); }};
  for (const auto& [name, file] : listing_.files) files.names.insert(name);
  return files;
}

std::string CachedCommit::card_licence() {
  try {
    return licence_of(files());
  } catch (const Error&) {
    return {};
  }
}

HubFile CachedCommit::describe(const std::string& file) {
  HubFile& info = listing_.files.at(file);
  if (info.bytes > 0) return info;
  if (!outage_.empty())
    info = describe_cached_file(fs::exists(folder() / file) ? folder() / file : hugging_face_copy(file));
  if (info.bytes > 0) return info;
  require_hub(file);
  info = hub_.describe(listing_.name, file, request_attempts);
  if (info.bytes == 0 && !hub_.first_bytes(listing_.name, file, 1, request_attempts).empty()) {
    fail("The hub does not tell the size of {}.", file);
  }
  return info;
}

Path CachedCommit::path_of(const std::string& file) {
  const int64_t bytes = describe(file).bytes;
  return !has_size(folder() / file, bytes) && has_size(hugging_face_copy(file), bytes) ? hugging_face_copy(file)
                                                                                       : folder() / file;
}

std::string CachedCommit::header_of(const std::string& file) {
  require_hub(file);
  std::string start = hub_.first_bytes(listing_.name, file, usual_header_bytes, request_attempts);
  const int64_t end = header_end(start, file);
  if (std::ssize(start) < end) start = hub_.first_bytes(listing_.name, file, end, request_attempts);
  if (std::ssize(start) < end) fail("{} ends within its header.", file);
  return start;
}

Path CachedCommit::fetch_small(const std::string& file) {
  Path ours = folder() / file;
  // A file gets its name only once it is complete, and a commit's files never change.
  if (fs::exists(ours)) return ours;
  const auto [bytes, hash] = describe(file);
  if (bytes > max_small_bytes) fail("Its {} is larger than {}.", file, as_size(max_small_bytes));
  make_folder(folder());
  if (has_size(hugging_face_copy(file), bytes)) {
    const std::string text = read_file(hugging_face_copy(file));
    if (hash.empty() || sha256(text) == hash) write_file_durably(ours, text);
  }
  download(file);
  return ours;
}

Path CachedCommit::fetch_large(const std::string& file) {
  const HubFile info = describe(file);
  Path ours = folder() / file;
  for (const Path& copy : {ours, hugging_face_copy(file)}) {
    if (monitor_.stop.stop_requested()) throw Stopped();
    if (!fs::exists(copy)) continue;
    const BlobRef found = describe_file(copy);
    if (found.bytes == info.bytes && (info.hash.empty() || found.hash == info.hash)) {
      listing_.files.at(file).hash = found.hash;
      return copy;
    }
    if (copy == ours) fs::remove(ours);
  }
  download(file);
  if (Hash& hash = listing_.files.at(file).hash; hash.empty()) hash = sha256_of_file(ours);
  return ours;
}

void CachedCommit::download(const std::string& file) {
  const Path ours = folder() / file;
  if (fs::exists(ours)) return;
  require_hub(file);
  const HubFile info = describe(file);
  const Path incoming = folder().parent_path().parent_path() / "incoming" / sha256(listing_.name.revision + file).hex();
  make_folder(incoming);
  make_folder(ours.parent_path());
  const auto report = [&](int64_t done) {
    if (monitor_.progress) monitor_.progress(file, done, info.bytes);
  };
  // Another process may be fetching the same file.
  std::unique_ptr<FolderLock> lock = lock_if_free(incoming);
  for (; !lock; lock = lock_if_free(incoming)) {
    report(size_or_zero(incoming / "partial"));
    if (!sleep_for(lock_poll_seconds, monitor_.stop)) throw Stopped();
  }
  if (!fs::exists(ours)) {
    hub_.download({listing_.name, file, info, incoming / "partial", report}, download_attempts);
    move_durably(incoming / "partial", ours);
  }
}

std::optional<HubSource> CachedCommit::source(const std::vector<std::string>& files) const {
  if (!listing_.is_public) return std::nullopt;
  HubSource source{.repository = listing_.name.repository, .revision = listing_.name.revision};
  for (const std::string& file : files) {
    const HubFile& info = listing_.files.at(file);
    // A manifest may carry only file names that need no escaping in an address.
    if (info.hash.empty() || url_escaped(file) != file || file.find('~') != std::string::npos ||
        file.find("..") != std::string::npos)
      return std::nullopt;
    source.files.push_back({file, {info.hash, info.bytes}});
  }
  return source;
}

void CachedCommit::save_listing() const {
  const auto keep = [](const Path& path, const std::string& text) {
    if (size_or_zero(path) > 0 && read_file(path) == text) return;
    make_folder(path.parent_path());
    write_file_durably(path, text);
  };
  keep(folder() / listing_file, listing_to_text(listing_));
  if (revision_.empty() || revision_ == listing_.name.revision) return;
  keep(folder().parent_path().parent_path() / "refs" / revision_, listing_.name.revision);
}

}  // namespace lullwork
