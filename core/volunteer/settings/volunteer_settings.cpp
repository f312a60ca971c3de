#include "core/volunteer/settings/volunteer_settings.h"

#include <array>
#include <bitset>

#include "core/base/error.h"
#include "core/base/settings/setting_kinds.h"
#include "core/base/text/parsing.h"
#include "core/net/network_access.h"

namespace lullwork {
namespace {

constexpr std::string_view device_prefix = "device.";
constexpr std::array day_names = {"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"};
constexpr size_t max_listed_programs = 1000;
constexpr size_t max_line_bytes = 1024;

// Reads ranges such as "0-7,22-24". A range may pass midnight, so "22-7" means the same.
std::bitset<24> parse_hours(const std::string& text, std::string_view key) {
  std::bitset<24> hours;
  for (const std::string& range : comma_separated(text)) {
    const size_t dash = range.find('-');
    const int64_t first = parse_integer(range.substr(0, dash)).value_or(-1);
    const int64_t end = dash == std::string::npos ? -1 : parse_integer(range.substr(dash + 1)).value_or(-1);
    if (first < 0 || first > 23 || end < 0 || end > 24 || first == end)
      fail("{} must be ranges of whole hours, such as 0-7,22-24, and \"{}\" is not one.", key, range);
    for (int64_t hour = first; hour < (end > first ? end : end + 24); ++hour) hours.set(hour % 24);
  }
  return hours;
}

std::string hours_as_text(const std::bitset<24>& hours) {
  std::vector<std::string> ranges;
  for (size_t hour = 0; hour < hours.size(); ++hour) {
    const size_t first = hour;
    while (hour < hours.size() && hours[hour]) ++hour;
    if (hour > first) ranges.push_back(formatted("{}-{}", first, hour));
  }
  return joined(ranges, ",");
}

Setting day_setting(std::string_view day, std::bitset<24>& hours) {
  const std::string key = "schedule." + lower_case(day);
  return parsed_setting(
      key, 256, [&hours] { return hours_as_text(hours); },
      [&hours, key](const std::string& line) { hours = parse_hours(line, key); },
      formatted("On {}s, Lullwork trains only in these hours, such as 0-7,22-24.", day));
}

Setting device_setting(const std::string& device, std::map<std::string, bool>& devices) {
  return flag_setting(
      std::string(device_prefix) + device,
      [&devices, device] { return devices.contains(device) ? devices.at(device) : device != "cpu"; },
      [&devices, device](bool enabled) { devices[device] = enabled; }, "This device trains only if this is on.");
}

Setting proxy_setting(std::string& proxy) {
  const auto parse = [&proxy](const std::string& line) {
    validate_proxy(line);
    proxy = line;
  };
  return parsed_setting(
      "proxy", max_line_bytes, [&proxy] { return proxy; }, parse,
      "Lullwork connects through the proxy at this URL. Empty follows the system, and none connects directly.");
}

std::vector<Setting> training_settings(Preferences& values) {
  return {trimmed_text_setting("name", values.profile.name, max_name_bytes, "Leaderboards show you by this name."),
          trimmed_text_setting("team", values.profile.team, max_name_bytes, "Your work also counts for this team."),
          choice_setting("intensity", values.intensity, "This sets how hard a device works: quiet, balanced or full."),
          integer_or_zero_setting(
              "ceiling_celsius", values.ceiling_celsius, 40, 95,
              "Training slows as a GPU nears this temperature, and pauses at it. 0 follows the intensity."),
          integer_or_zero_setting("cpu_threads", values.cpu_threads, 1, 1024,
                                  "A trainer uses this many CPU threads. 0 uses half the cores."),
          number_setting("gpu_memory_gb", values.gpu_memory_gb, 0, 1024,
                         "A trainer takes at most this many GB of a GPU's memory. 0 means no limit."),
          integer_or_zero_setting(
              "power_percent", values.power_percent, 20, 100,
              "Training takes breaks to keep a GPU's mean power at this percentage of its limit. 0 means no limit."),
          flag_setting("always", values.always,
                       "If this is on, Lullwork also trains while the PC is in use or off schedule."),
          number_setting("idle_minutes", values.idle_minutes, 0.02, 1440,
                         "The PC counts as idle after this many minutes without input."),
          list_setting("yield_to", values.yield_to, max_listed_programs, max_line_bytes,
                       "Training pauses while any of these programs runs."),
          list_setting("ignore", values.ignore, max_listed_programs, max_line_bytes,
                       "Training never pauses for these programs."),
          choice_setting("pause", values.pause, "This pauses training. It is none, hour, until_resumed or after_unit."),
          integer_or_zero_setting("paused_until", values.paused_until, 0, max_json_integer,
                                  "An hour's pause ends at this Unix time.")};
}

std::vector<Setting> resource_settings(Preferences& values) {
  return {number_setting("upload_mbit_per_second", values.upload_mbit_per_second, 0, 1e6,
                         "Uploads are limited to this many megabits a second. 0 means no limit."),
          number_setting("download_mbit_per_second", values.download_mbit_per_second, 0, 1e6,
                         "Downloads are limited to this many megabits a second. 0 means no limit."),
          number_setting("monthly_data_gb", values.monthly_data_gb, 0, 1e6,
                         "Training pauses once a month's uploads and downloads reach this many GB. 0 means no limit."),
          flag_setting("work_when_metered", values.work_when_metered,
                       "If this is on, Lullwork also trains on a metered connection."),
          proxy_setting(values.proxy),
          flag_setting("download_from_hub", values.download_from_hub,
                       "If this is on, pretrained models come from the Hugging Face hub instead of from the project."),
          flag_setting("download_from_peers", values.download_from_peers,
                       "If this is on, downloads may come from other volunteers, who then see this PC's IP address."),
          flag_setting("share_with_peers", values.share_with_peers,
                       "If this is on, this PC also passes downloads on to other volunteers, who see its IP address."),
          integer_or_zero_setting("share_port", values.share_port, 1024, UINT16_MAX,
                                  "Other volunteers reach this PC at this TCP port. 0 takes any free port."),
          number_setting("disk_gb", values.disk_gb, 0.001, 1e6, "All projects' files together may take this many GB."),
          number_setting("price_per_kwh", values.price_per_kwh, 0, 1e6,
                         "The statistics use this price of electricity. 0 leaves the cost out."),
          trimmed_text_setting("currency", values.currency, 16, "The price of electricity is in this currency.")};
}

std::vector<Setting> window_settings(Preferences& values) {
  return {flag_setting("welcomed", values.welcomed, "This is on once the window has shown its welcome pages."),
          flag_setting("told_of_closing", values.told_of_closing,
                       "This is on once the window has explained that closing it does not quit Lullwork."),
          flag_setting("notifications", values.notifications, "If this is on, the window may show notifications."),
          choice_setting("theme", values.theme, "This sets the window's colours: system, light or dark."),
          list_setting("project_lists", values.project_lists, max_project_lists, max_line_bytes,
                       "The Discover page offers the project lists at these addresses."),
          flag_setting("help_whatever_fits", values.help_whatever_fits,
                       "If this is on, the window joins a listed project whenever this PC has nothing to train."),
          flag_setting("check_for_updates", values.check_for_updates,
                       "If this is on, the window asks once a day whether there is a new version.")};
}

std::vector<Setting> advanced_settings(Preferences& values) {
  return {number_setting("grace_seconds", values.grace_seconds, 0, 3600,
                         "An interrupted unit is kept for this many seconds before it is handed back."),
          number_setting("calm_seconds", values.calm_seconds, 0, 3600,
                         "Training stays paused for this many seconds after a game ends."),
          number_setting("checkpoint_gb_per_hour", values.checkpoint_gb_per_hour, 0, 1e6,
                         "Each device writes at most this many GB of checkpoints an hour.")};
}

}  // namespace

std::vector<Setting> volunteer_settings(Preferences& preferences) {
  std::vector<Setting> settings;
  for (const auto group : {training_settings, resource_settings, window_settings, advanced_settings}) {
    for (Setting& setting : group(preferences)) settings.push_back(std::move(setting));
  }
  for (size_t day = 0; day < day_names.size(); ++day)
    settings.push_back(day_setting(day_names.at(day), preferences.schedule.at(day)));
  for (const auto& [device, enabled] : preferences.devices)
    settings.push_back(device_setting(device, preferences.devices));
  return settings;
}

Setting find_volunteer_setting(Preferences& preferences, std::string_view key) {
  key = trimmed(key);
  const std::string lower = lower_case(key);
  if (!lower.starts_with(device_prefix)) return find_setting(volunteer_settings(preferences), key);
  const std::string device = lower.substr(device_prefix.size());
  if (device == "cpu") return device_setting(device, preferences.devices);
  if (device.starts_with("gpu-"))
    return device_setting("GPU-" + std::string(key.substr(device_prefix.size() + 4)), preferences.devices);
  fail("There is no setting \"{}\". A device is named cpu, or by the UUID that lullwork gpus shows.", printable(key));
}

void set_from_text(Preferences& preferences, std::string_view key, const std::string& text, int64_t now) {
  try {
    const Setting setting = find_volunteer_setting(preferences, key);
    setting.set_from_text(text);
    if (setting.key() == "pause" && preferences.pause == Pause::timed) preferences.pause_for_an_hour(now);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
}

}  // namespace lullwork
