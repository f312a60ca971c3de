#include "core/volunteer/settings/settings_keys.h"

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/net/home_link.h"

namespace lullwork {
namespace {

constexpr std::string_view device_prefix = "device.";
constexpr std::array day_names = {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};
constexpr size_t max_listed_programs = 1000;

using Names = std::vector<std::string>;

// `read` turns JSON into the member's value.
template <class Value, class Read>
SettingKey member_key(const char* name, Value Preferences::* member, const char* help, Read read) {
  return {name, help, [member](const Preferences& from) { return Json(from.*member); },
          [member, read](Preferences& to, const Json& value) { to.*member = read(value); }};
}

bool as_flag(const Json& value, std::string_view name) {
  if (!value.is_boolean()) fail("\"{}\" must be true or false.", name);
  return value.get<bool>();
}

std::string as_line(const Json& value, std::string_view name, size_t max_bytes) {
  const std::string text = as_text(value, name, max_bytes);
  if (text != printable(text) || text.find_first_of("\n\t") != std::string::npos)
    fail("\"{}\" must be one line of text.", name);
  return std::string(trimmed(text));
}

size_t as_choice(const Json& value, std::string_view name, const Names& choices) {
  const auto found = std::ranges::find(choices, lower_case(as_line(value, name, 64)));
  if (found == choices.end()) fail("\"{}\" must be one of: {}.", name, joined(choices, ", "));
  return found - choices.begin();
}

Names comma_separated(std::string_view text) {
  Names parts;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(',', start), text.size());
    if (const std::string_view part = trimmed(text.substr(start, end - start)); !part.empty()) parts.emplace_back(part);
    start = end + 1;
  }
  return parts;
}

template <class Number>
std::optional<Number> whole_text_as(std::string_view text) {
  Number number{};
  const std::string digits(trimmed(text));
  const char* const end = digits.data() + digits.size();
  if (std::from_chars(digits.data(), end, number) != std::from_chars_result{end, std::errc()}) return std::nullopt;
  return number;
}

// "0-7,22-24". A range may pass midnight, as "22-7" does, and then means the same.
std::bitset<24> as_hours(const Json& value, std::string_view name) {
  std::bitset<24> hours;
  for (const std::string& range : comma_separated(as_line(value, name, 256))) {
    const size_t dash = range.find('-');
    const int first = whole_text_as<int>(range.substr(0, dash)).value_or(-1);
    const int end = dash == std::string::npos ? -1 : whole_text_as<int>(range.substr(dash + 1)).value_or(-1);
    if (first < 0 || first > 23 || end < 0 || end > 24 || first == end)
      fail("\"{}\" must be ranges of whole hours, such as 0-7,22-24, and \"{}\" is not one.", name, range);
    for (int hour = first; hour < (end > first ? end : end + 24); ++hour) hours.set(hour % 24);
  }
  return hours;
}

std::string hours_as_text(const std::bitset<24>& hours) {
  Names ranges;
  for (size_t hour = 0; hour < hours.size(); ++hour) {
    const size_t first = hour;
    while (hour < hours.size() && hours[hour]) ++hour;
    if (hour > first) ranges.push_back(formatted("{}-{}", first, hour));
  }
  return joined(ranges, ",");
}

SettingKey flag(const char* name, bool Preferences::* member, const char* help) {
  return member_key(name, member, help, [name](const Json& value) { return as_flag(value, name); });
}

SettingKey amount(const char* name, double Preferences::* member, double least, double most, const char* help) {
  return member_key(name, member, help, [=](const Json& value) { return as_number(value, name, least, most); });
}

// Zero is always allowed, and stands for the default.
SettingKey count(const char* name, int64_t Preferences::* member, int64_t least, int64_t most, const char* help) {
  return member_key(name, member, help,
                    [=](const Json& value) { return value == 0 ? 0 : as_integer(value, name, least, most); });
}

SettingKey programs(const char* name, Names Preferences::* member, const char* help) {
  return member_key(name, member, help, [name](const Json& value) {
    if (!value.is_array() || value.size() > max_listed_programs)
      fail("\"{}\" must be a list of at most {} programs.", name, max_listed_programs);
    Names names;
    for (const Json& item : value) names.push_back(as_line(item, name, 1024));
    std::erase(names, "");
    return names;
  });
}

template <class Enum>
SettingKey choice(const char* name, Enum Preferences::* member, const Names& choices, const char* help) {
  return {name, help, [=](const Preferences& from) { return Json(choices.at(static_cast<size_t>(from.*member))); },
          [=](Preferences& to, const Json& value) { to.*member = static_cast<Enum>(as_choice(value, name, choices)); }};
}

SettingKey profile_key(const char* name, std::string Profile::* member, const char* help) {
  return {name, help, [=](const Preferences& from) { return Json(from.profile.*member); },
          [=](Preferences& to, const Json& value) { to.profile.*member = as_line(value, name, max_name_bytes); }};
}

SettingKey day_key(size_t day) {
  const std::string name = formatted("schedule.{}", day_names.at(day));
  return {name, "The hours in which work is allowed, e.g. 0-7,22-24",
          [=](const Preferences& from) { return Json(hours_as_text(from.schedule.at(day))); },
          [=](Preferences& to, const Json& value) { to.schedule.at(day) = as_hours(value, name); }};
}

SettingKey device_key(const std::string& device) {
  const std::string name = std::string(device_prefix) + device;
  return {name, "Whether this device works",
          [=](const Preferences& from) {
            return Json(from.devices.contains(device) ? from.devices.at(device) : device != "cpu");
          },
          [=](Preferences& to, const Json& value) { to.devices[device] = as_flag(value, name); }};
}

std::string as_proxy(const Json& value) {
  std::string proxy = as_line(value, "proxy", 1024);
  validate_proxy(proxy);
  return proxy;
}

std::string as_theme(const Json& value) {
  const Names themes = {"system", "light", "dark"};
  return themes.at(as_choice(value, "theme", themes));
}

std::vector<SettingKey> fixed_keys() {
  using P = Preferences;
  return {profile_key("name", &Profile::name, "Your name on leaderboards"),
          profile_key("team", &Profile::team, "Your team on leaderboards"),
          choice("intensity", &P::intensity, {"quiet", "balanced", "full"}, "quiet, balanced or full"),
          count("ceiling_celsius", &P::ceiling_celsius, 40, 95, "A GPU stops at this heat; 0 follows the intensity"),
          count("cpu_threads", &P::cpu_threads, 1, 1024, "0 takes half the cores"),
          flag("always", &P::always, "Work while the PC is in use, and outside the schedule"),
          amount("idle_minutes", &P::idle_minutes, 0.02, 1440, "How long without input counts as idle"),
          programs("yield_to", &P::yield_to, "Programs that count as games"),
          programs("ignore", &P::ignore, "Programs that never count as games"),
          choice("pause", &P::pause, {"none", "hour", "until_resumed", "after_unit"},
                 "none, hour, until_resumed or after_unit"),
          count("paused_until", &P::paused_until, 0, max_json_integer, "When the hour's pause ends, in Unix time"),
          amount("upload_mbit_per_second", &P::upload_mbit_per_second, 0, 1e6, "0 is no limit"),
          amount("monthly_data_gb", &P::monthly_data_gb, 0, 1e6, "Up and down together; 0 is no limit"),
          flag("work_when_metered", &P::work_when_metered, "Work on a metered connection too"),
          member_key("proxy", &P::proxy, "A URL, or none; empty follows the system", as_proxy),
          flag("download_from_hub", &P::download_from_hub, "Fetch pretrained models from the Hugging Face hub"),
          amount("disk_gb", &P::disk_gb, 0.001, 1e6, "For all projects' files together"),
          amount("price_per_kwh", &P::price_per_kwh, 0, 1e6, "0 leaves the cost out of the statistics"),
          member_key("currency", &P::currency, "Of that price",
                     [](const Json& value) { return as_line(value, "currency", 16); }),
          flag("welcomed", &P::welcomed, "Whether the window's first run is over"),
          flag("told_of_closing", &P::told_of_closing, "Whether the window has said that closing it does not quit"),
          flag("notifications", &P::notifications, "Whether the window may notify you"),
          member_key("theme", &P::theme, "system, light or dark", as_theme),
          amount("grace_seconds", &P::grace_seconds, 0, 3600, "How long an interrupted unit is kept"),
          amount("calm_seconds", &P::calm_seconds, 0, 3600, "How long after a game work stays off"),
          amount("checkpoint_gb_per_hour", &P::checkpoint_gb_per_hour, 0, 1e6,
                 "The most that a device's checkpoints write")};
}

// Whatever cannot be read as the kind of `current` stays text, for the key to refuse in its own words.
Json typed_like(const Json& current, const std::string& text) {
  const std::string word = lower_case(trimmed(text));
  if (current.is_array()) return comma_separated(text);
  if (current.is_boolean() && (word == "true" || word == "on" || word == "yes")) return true;
  if (current.is_boolean() && (word == "false" || word == "off" || word == "no")) return false;
  if (!current.is_number()) return text;
  if (const std::optional<int64_t> whole = whole_text_as<int64_t>(text)) return *whole;
  if (const std::optional<double> number = whole_text_as<double>(text)) return *number;
  return text;
}

}  // namespace

std::vector<SettingKey> setting_keys(const Preferences& preferences) {
  std::vector<SettingKey> keys = fixed_keys();
  for (size_t day = 0; day < day_names.size(); ++day) keys.push_back(day_key(day));
  for (const auto& [device, enabled] : preferences.devices) keys.push_back(device_key(device));
  return keys;
}

SettingKey find_setting_key(std::string_view name) {
  name = trimmed(name);
  const std::string folded = lower_case(name);
  if (folded.starts_with(device_prefix)) {
    const std::string device = folded.substr(device_prefix.size());
    if (device == "cpu") return device_key(device);
    if (device.starts_with("gpu-")) return device_key("GPU-" + std::string(name.substr(device_prefix.size() + 4)));
    fail("There is no setting \"{}\". A device is named cpu, or by the UUID that lullwork gpus shows.",
         printable(name));
  }
  for (SettingKey& key : setting_keys({})) {
    if (key.name == folded) return std::move(key);
  }
  fail("There is no setting \"{}\". lullwork settings lists them.", printable(name.substr(0, 100)));
}

void set_from_text(Preferences& preferences, std::string_view name, const std::string& text, int64_t now) {
  try {
    const SettingKey key = find_setting_key(name);
    key.set(preferences, typed_like(key.get(preferences), text));
    if (key.name == "pause" && preferences.pause == Pause::timed) preferences.pause_for_an_hour(now);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
}

std::string setting_as_text(const Json& value) {
  if (value.is_array()) return joined(value.get<Names>(), ",");
  return value.is_string() ? value.get<std::string>() : to_text(value);
}

}  // namespace lullwork
