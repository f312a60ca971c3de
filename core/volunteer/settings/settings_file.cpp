#include "core/volunteer/settings/settings_file.h"

#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/files/durable_files.h"
#include "core/corpus/text_encoding.h"
#include "core/volunteer/settings/volunteer_settings.h"

namespace lullwork {
namespace {

constexpr int settings_version = 1;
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
    if (has_field(json, "version")) require_version("settings file", integer_field(json, "version"), settings_version);
    for (const auto& [name, value] : json.items()) {
      if (lower_case(name) != "version") find_volunteer_setting(preferences, name).set_from_json(value);
    }
    return preferences;
  } catch (const Error& error) {
    fail("Cannot use the settings in {}. {}", file.string(), error.what());
  }
}

// Passes each wanted value through its setting's check into `checked`. The JSON has only the values that differ from
// their defaults, so that a better default reaches the users who never chose.
Json checked_json(Preferences& wanted, Preferences& checked) {
  // Both lists need the same device settings, but a device must enter `checked` through its setting.
  checked = {.devices = wanted.devices};
  const std::vector<Setting> from = volunteer_settings(wanted);
  const std::vector<Setting> to = volunteer_settings(checked);
  checked.devices.clear();
  Json json = {{"version", settings_version}};
  for (size_t i = 0; i < to.size(); ++i) {
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the setting below changes `checked`.
    const Preferences before = checked;
    to[i].set_from_json(from[i].json());
    if (checked != before) json[to[i].key()] = to[i].json();
  }
  return json;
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
  // A thread that is writing will publish the newest settings. The caller must not wait, since it watches for games.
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
  Preferences checked;
  const Json json = checked_json(wanted, checked);
  const std::string read_problem = problem();
  publish(checked, read_problem);
  try {
    if (!read_problem.empty()) throw Error(read_problem);
    // The file may hold a proxy's password.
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
