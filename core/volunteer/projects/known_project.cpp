#include "core/volunteer/projects/known_project.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/files/durable_files.h"
#include "core/base/text/translation.h"
#include "core/jobs/job_json.h"

namespace lullwork {
namespace {

constexpr int file_version = 1;
constexpr std::string_view what = "record of a project";
constexpr double longest_wait_seconds = 600;
constexpr int64_t dormant_after_seconds = 86'400;
constexpr double silence_saved_every_seconds = 1800;
// After a longer gap between two tries, the PC was doing something else.
constexpr double longest_gap_seconds = 180;

bool holds(const std::vector<std::string>& keys, const std::string& key) {
  return std::ranges::find(keys, key) != keys.end();
}

}  // namespace

std::string unrelated_key_sentence() {
  return translate("work",
                   "Its key does not follow from the one that this PC knows. If the project's owner gives you a new "
                   "link, leave the project and join with that.")
      .text();
}

KnownProject::KnownProject(const Invite& invite, Path file)
    : file_(std::move(file)), lasting_{.keys = {invite.project_key}} {
  if (!file_.empty() && std::filesystem::exists(file_)) load();
  if (!invite.current_key.empty()) expect(invite.current_key);
}

void KnownProject::load() {
  try {
    const Json json = parse_json_object(read_file(file_), what);
    require_version(what, integer_field(json, "version"), file_version);
    const std::string name = lasting_.keys.front();
    lasting_ = {hashes_field(json, "keys"),
                optional_hash_field(json, "expected_key").value_or(""),
                {integer_field(json, "manifest_keys"), integer_field(json, "epoch"), integer_field(json, "sequence")},
                integer_field(json, "silent_seconds")};
    if (lasting_.keys.empty() || lasting_.keys.front() != name) fail("It belongs to another project.");
  } catch (const NewerFormat&) {
    throw;
  } catch (const Error& error) {
    fail("Cannot use {}. {} Delete it, and join with the project's newest link.", file_.string(), error.what());
  }
}

KnownProject::Lasting KnownProject::lasting() const {
  const std::scoped_lock lock(mutex_);
  return lasting_;
}

void KnownProject::change(const std::function<void(Lasting&)>& edit) {
  const std::scoped_lock saving(saving_);
  Lasting changed = lasting();
  edit(changed);
  if (changed == lasting()) return;
  if (!file_.empty()) {
    make_folder(file_.parent_path());
    write_file_durably(file_, to_text({{"version", file_version},
                                       {"keys", changed.keys},
                                       {"expected_key", changed.expected.empty() ? Json() : Json(changed.expected)},
                                       {"manifest_keys", changed.manifest[0]},
                                       {"epoch", changed.manifest[1]},
                                       {"sequence", changed.manifest[2]},
                                       {"silent_seconds", changed.silent_seconds}}));
  }
  const std::scoped_lock lock(mutex_);
  lasting_ = std::move(changed);
}

std::string KnownProject::key() const {
  const std::scoped_lock lock(mutex_);
  return lasting_.expected.empty() ? lasting_.keys.back() : lasting_.expected;
}

void KnownProject::expect(const std::string& key) {
  change([&](Lasting& known) { known.expected = holds(known.keys, key) ? "" : key; });
}

bool KnownProject::awaits_succession() const { return !lasting().expected.empty(); }

void KnownProject::follow(const KeyChain& succession) {
  change([&](Lasting& known) {
    const bool goes_on = std::ranges::mismatch(known.keys, succession.keys).in1 == known.keys.end();
    if (!goes_on || !(known.expected.empty() || holds(succession.keys, known.expected)))
      throw Error(unrelated_key_sentence());
    known.keys = succession.keys;
    known.expected.clear();
  });
}

KnownProject::Place KnownProject::newest_manifest() const { return lasting().manifest; }

bool KnownProject::note_manifest(const Manifest& manifest, const Place& before) {
  const Place place{std::ssize(lasting().keys), manifest.epoch, manifest.sequence};
  if (place < before) return false;
  change([&](Lasting& known) { known.manifest = std::max(known.manifest, place); });
  return true;
}

void KnownProject::note_silence() {
  std::unique_lock lock(mutex_);
  if (since_silence_) unsaved_silence_ += std::min(since_silence_->seconds(), longest_gap_seconds);
  since_silence_.emplace();
  const double total = static_cast<double>(lasting_.silent_seconds) + unsaved_silence_;
  if (unsaved_silence_ < silence_saved_every_seconds && total < dormant_after_seconds) return;
  unsaved_silence_ = 0;
  lock.unlock();
  change([&](Lasting& known) { known.silent_seconds = std::min(dormant_after_seconds, static_cast<int64_t>(total)); });
}

void KnownProject::note_answer() {
  std::unique_lock lock(mutex_);
  since_silence_.reset();
  unsaved_silence_ = 0;
  if (lasting_.silent_seconds == 0) return;
  lock.unlock();
  change([](Lasting& known) { known.silent_seconds = 0; });
}

bool KnownProject::is_dormant() const {
  const std::scoped_lock lock(mutex_);
  return lasting_.silent_seconds >= dormant_after_seconds;
}

std::string KnownProject::ticket() const {
  const std::scoped_lock lock(mutex_);
  return ticket_;
}

void KnownProject::note_ticket(const std::string& ticket) {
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
