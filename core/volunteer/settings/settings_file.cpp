#include "core/volunteer/settings/settings_file.h"

#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/files/durable_files.h"
#include "core/corpus/text_encoding.h"
#include "core/volunteer/settings/settings_keys.h"

namespace lullwork {
namespace {

constexpr int version = 1;
constexpr int64_t max_file_bytes = 1 << 20;

// An absent file reads as empty.
std::string bytes_of(const Path& file) {
  if (!std::filesystem::exists(file)) return "";
  if (size_or_zero(file) > max_file_bytes)
    fail("{} is larger than 1 MiB, so it cannot be a settings file.", file.string());
  return read_file(file);
}

Preferences parse_settings(const std::string& bytes, const Path& file) {
  try {
    const std::optional<std::string> text = decode_text(bytes);
    if (!text) fail("It is not text.");
    Preferences preferences;
    if (trimmed(*text).empty()) return preferences;
    const Json json = parse_json_object(*text, "settings file");
    if (has_field(json, "version")) require_version("settings file", integer_field(json, "version"), version);
    for (const auto& [name, value] : json.items()) {
      if (lower_case(name) != "version") find_setting_key(name).set(preferences, value);
    }
    return preferences;
  } catch (const Error& error) {
    fail("Cannot use the settings in {}. {}", file.string(), error.what());
  }
}

}  // namespace

SettingsFile::SettingsFile(Path file) : file_(std::move(file)) {
  refresh();
  if (!problem_.empty()) throw Error(problem_);
}

Preferences SettingsFile::current() const {
  const std::scoped_lock lock(mutex_);
  return current_;
}

std::string SettingsFile::problem() const {
  const std::scoped_lock lock(mutex_);
  return problem_;
}

bool SettingsFile::refresh() {
  // Whoever is writing will publish the newest, and the caller has games to watch for.
  const std::unique_lock lock(file_mutex_, std::try_to_lock);
  return lock && read_again();
}

bool SettingsFile::read_again() {
  try {
    const std::string bytes = bytes_of(file_);
    if (bytes == last_bytes_) return false;
    last_bytes_.reset();
    publish(parse_settings(bytes, file_), "");
    last_bytes_ = bytes;
  } catch (const std::runtime_error& error) {
    last_bytes_.reset();
    if (problem() == error.what()) return false;
    publish(current(), error.what());
  }
  return true;
}

void SettingsFile::change(const std::function<void(Preferences&)>& edit) {
  const std::scoped_lock lock(file_mutex_);
  read_again();
  Preferences wanted = current();
  edit(wanted);
  // Only what differs is saved, so that a better default reaches those who never chose.
  Json json = {{"version", version}};
  Preferences checked;
  for (const SettingKey& key : setting_keys(wanted)) {
    const Preferences before = checked;
    key.set(checked, key.get(wanted));
    if (checked != before) json[key.name] = key.get(checked);
  }
  const std::string obstacle = problem();
  publish(checked, obstacle);
  try {
    if (!obstacle.empty()) throw Error(obstacle);
    // A proxy's password may be in it.
    write_file_durably(file_, to_text(json, 2) + "\n", Readers::only_this_user);
    last_bytes_.reset();
  } catch (const Error& error) {
    fail("The change is not saved, and will not outlast this run. {}", error.what());
  }
}

void SettingsFile::publish(Preferences preferences, std::string problem) {
  const std::scoped_lock lock(mutex_);
  current_ = std::move(preferences);
  problem_ = std::move(problem);
}

}  // namespace lullwork
