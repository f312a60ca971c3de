#include "core/volunteer/projects/known_project.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/files/durable_files.h"
#include "core/base/json.h"
#include "core/base/text/translation.h"

namespace lullwork {
namespace {

constexpr int record_version = 1;
constexpr std::string_view record_noun = "record of a project";
constexpr double longest_wait_seconds = 600;
constexpr int64_t dormant_after_seconds = 86'400;
constexpr double silence_saved_every_seconds = 1800;
// After a longer gap between two attempts, the PC was doing something else, so the gap counts only this much.
constexpr double longest_gap_seconds = 180;

bool has_key(const std::vector<PublicKey>& keys, const PublicKey& key) {
  return std::ranges::find(keys, key) != keys.end();
}

std::vector<PublicKey> keys_field(const Json& record) {
  std::vector<PublicKey> keys;
  for (const Json& key : array_field(record, "keys", max_rotations + 1))
    keys.push_back(key_field({{"keys", key}}, "keys"));
  return keys;
}

}  // namespace

std::string unrelated_key_sentence() {
  return translate("work",
                   "Its key does not follow from the one that this PC knows. If the project's owner gives you a new "
                   "link, leave the project and join with that.")
      .text();
}

KnownProject::KnownProject(const Invite& invite, Path file)
    : file_(std::move(file)), persistent_{.keys = {invite.project_key}} {
  if (!file_.empty() && std::filesystem::exists(file_)) load();
  if (!invite.current_key.empty()) expect(invite.current_key);
}

std::shared_ptr<KnownProject> KnownProject::unsaved_copy(const Invite& invite, const Path& file) {
  auto known = std::make_shared<KnownProject>(Invite{invite.origin, invite.project_key}, file);
  known->file_.clear();
  if (!invite.current_key.empty()) known->expect(invite.current_key);
  return known;
}

void KnownProject::load() {
  try {
    const Json json = parse_json_object(read_file(file_), record_noun);
    require_version(record_noun, integer_field(json, "version"), record_version);
    const PublicKey name = persistent_.keys.front();
    persistent_ = {
        keys_field(json),
        has_field(json, "expected_key") ? key_field(json, "expected_key") : PublicKey(),
        {integer_field(json, "manifest_keys"), integer_field(json, "epoch"), integer_field(json, "sequence")},
        integer_field(json, "silent_seconds")};
    if (persistent_.keys.empty() || persistent_.keys.front() != name) fail("It belongs to another project.");
  } catch (const NewerFormat&) {
    throw;
  } catch (const Error& error) {
    fail("Cannot use {}. {} Delete it, and join with the project's newest link.", file_.string(), error.what());
  }
}

KnownProject::Persistent KnownProject::persistent() const {
  const std::scoped_lock lock(mutex_);
  return persistent_;
}

void KnownProject::change(const std::function<void(Persistent&)>& edit) {
  const std::scoped_lock saving(saving_);
  Persistent changed = persistent();
  edit(changed);
  if (changed == persistent()) return;
  if (!file_.empty()) {
    make_folder(file_.parent_path());
    write_file_durably(file_, to_text({{"version", record_version},
                                       {"keys", changed.keys},
                                       {"expected_key", changed.expected.empty() ? Json() : Json(changed.expected)},
                                       {"manifest_keys", changed.manifest[0]},
                                       {"epoch", changed.manifest[1]},
                                       {"sequence", changed.manifest[2]},
                                       {"silent_seconds", changed.silent_seconds}}));
  }
  const std::scoped_lock lock(mutex_);
  persistent_ = std::move(changed);
}

PublicKey KnownProject::key() const {
  const std::scoped_lock lock(mutex_);
  return persistent_.expected.empty() ? persistent_.keys.back() : persistent_.expected;
}

void KnownProject::expect(const PublicKey& key) {
  change([&](Persistent& known) { known.expected = has_key(known.keys, key) ? PublicKey() : key; });
}

bool KnownProject::awaits_key_chain() const { return !persistent().expected.empty(); }

void KnownProject::follow(const KeyChain& chain) {
  change([&](Persistent& known) {
    const bool goes_on = std::ranges::mismatch(known.keys, chain.keys).in1 == known.keys.end();
    if (!goes_on || !(known.expected.empty() || has_key(chain.keys, known.expected)))
      throw Error(unrelated_key_sentence());
    known.keys = chain.keys;
    known.expected = {};
  });
}

KnownProject::ManifestVersion KnownProject::newest_manifest() const { return persistent().manifest; }

bool KnownProject::record_manifest(const Manifest& manifest, const ManifestVersion& before) {
  const ManifestVersion version{std::ssize(persistent().keys), manifest.epoch, manifest.sequence};
  if (version < before) return false;
  change([&](Persistent& known) { known.manifest = std::max(known.manifest, version); });
  return true;
}

void KnownProject::record_silence() {
  std::unique_lock lock(mutex_);
  if (since_silence_) unsaved_silence_ += std::min(since_silence_->seconds(), longest_gap_seconds);
  since_silence_.emplace();
  const double total = static_cast<double>(persistent_.silent_seconds) + unsaved_silence_;
  if (unsaved_silence_ < silence_saved_every_seconds && total < dormant_after_seconds) return;
  unsaved_silence_ = 0;
  lock.unlock();
  change(
      [&](Persistent& known) { known.silent_seconds = std::min(dormant_after_seconds, static_cast<int64_t>(total)); });
}

void KnownProject::record_answer() {
  std::unique_lock lock(mutex_);
  since_silence_.reset();
  unsaved_silence_ = 0;
  if (persistent_.silent_seconds == 0) return;
  lock.unlock();
  change([](Persistent& known) { known.silent_seconds = 0; });
}

bool KnownProject::is_dormant() const {
  const std::scoped_lock lock(mutex_);
  return persistent_.silent_seconds >= dormant_after_seconds;
}

std::string KnownProject::ticket() const {
  const std::scoped_lock lock(mutex_);
  return ticket_;
}

void KnownProject::set_ticket(const std::string& ticket) {
  const std::scoped_lock lock(mutex_);
  ticket_ = ticket;
}

double KnownProject::seconds_to_wait() const {
  const std::scoped_lock lock(mutex_);
  return std::max(0.0, wait_seconds_ - waited_.seconds());
}

void KnownProject::wait_for(double seconds) {
  const std::scoped_lock lock(mutex_);
  waited_ = {};
  wait_seconds_ = std::min(seconds, longest_wait_seconds);
}

}  // namespace lullwork
