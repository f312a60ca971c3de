// The commands `donate`, `history`, `settings` and `identity` are for volunteers.
#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>

#include "app/cli/arguments/device_arguments.h"
#include "app/cli/commands.h"
#include "app/cli/output/results.h"
#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/process/this_process.h"
#include "core/volunteer/donation.h"
#include "core/volunteer/history/reports.h"
#include "core/volunteer/home.h"
#include "core/volunteer/settings/settings_file.h"
#include "core/volunteer/settings/volunteer_settings.h"

namespace lullwork {
namespace {

struct HomeArguments : CommonArguments {
  std::string home;
};

struct DonateArguments : HomeArguments {
  std::string link;
  std::string device = "auto";
  std::optional<int64_t> threads;
  std::optional<double> pace;
  bool always = false;
  bool in_rehearsal = false;
};

struct HistoryArguments : HomeArguments {
  std::string csv;
};

struct SettingsArguments : HomeArguments {
  std::vector<std::string> settings;
};

struct IdentityArguments : HomeArguments {
  std::string backup;
  std::string restore;
};

Json entry_to_json(const HistoryEntry& entry) {
  return {{"unit", entry.unit},
          {"project", entry.project},
          {"project_name", entry.project_name},
          {"round", entry.round},
          {"device", entry.device},
          {"tokens", entry.tokens},
          {"started", entry.started},
          {"seconds", entry.seconds},
          {"outcome", entry.outcome},
          {"reason", entry.reason},
          {"receipt", entry.receipt.empty() ? Json() : parse_json_object(entry.receipt, "receipt")}};
}

void donate_command(const DonateArguments& arguments) {
  const std::stop_token stop = stop_on_signal();
  refuse_suspension(
      "Lullwork could not give the GPU back if it were suspended. Use Ctrl-C, or lullwork settings pause=hour.");
  if (arguments.in_rehearsal) terminate_when_stdin_ends();
  const std::optional<Invite> invite =
      arguments.link.empty() ? std::nullopt : std::optional(parse_invite(arguments.link));
  // This call refuses a device that is absent or cannot train.
  if (arguments.device != "auto") find_device(arguments.device);
  const VolunteerOptions options{.home = arguments.home,
                                 .overrides = {.device = arguments.device,
                                               .cpu_without_gpu = true,
                                               .threads = static_cast<int>(arguments.threads.value_or(0)),
                                               .pace = arguments.pace.value_or(0),
                                               .always = arguments.always,
                                               .rehearsal = arguments.in_rehearsal},
                                 .log = log_to_stderr};
  const bool finished = donate(options, invite, stop);
  const int64_t earned = History(Home(options.home).history_file()).earned_tokens();
  print_result(arguments, {{"finished", finished}, {"earned_tokens", earned}},
               formatted("{} You have earned {} tokens in all.",
                         finished ? "The project is finished." : "Training has stopped.", with_commas(earned)));
}

void history_command(const HistoryArguments& arguments) {
  if (!arguments.home.empty() && !std::filesystem::is_directory(arguments.home))
    fail("There is no folder {}.", arguments.home);
  const Path file = Home(arguments.home).history_file();
  if (!arguments.csv.empty()) {
    const History history(file);
    export_history_csv(history, {}, arguments.csv);
    print_result(arguments, {{"file", arguments.csv}, {"units", history.count()}},
                 formatted("Wrote {} units to {}.", with_commas(history.count()), arguments.csv));
    return;
  }
  std::vector<HistoryEntry> entries;
  // Opening a history would create one.
  if (std::filesystem::exists(file)) entries = History(file).entries();
  std::ranges::reverse(entries);
  if (arguments.json) {
    Json all = Json::array();
    for (const HistoryEntry& entry : entries) all.push_back(entry_to_json(entry));
    std::cout << to_text(all) << '\n';
    return;
  }
  if (entries.empty()) {
    std::cout << "You have not worked on any units yet. Join a project with lullwork donate LINK.\n";
    return;
  }
  std::cout << formatted("{:<24} {:>6} {:>8} {:>12}  {}\n", "Project", "Round", "Unit", "Tokens", "Outcome");
  for (const HistoryEntry& entry : entries) {
    std::cout << printable(formatted("{:<24.24} {:>6} {:>8} {:>12}  {}{}{}\n", entry.project_name, entry.round,
                                     entry.unit, with_commas(entry.tokens), entry.outcome,
                                     entry.reason.empty() ? "" : ": ", entry.reason));
  }
  std::cout << formatted("You have earned {} tokens.\n", with_commas(History(file).earned_tokens()));
}

// The numbers of devices change when cards are added, so "device.vulkan:1" is stored under that card's UUID.
std::string stored_key(const std::string& key) {
  const std::string lower = lower_case(trimmed(key));
  if (!lower.starts_with("device.cuda:") && !lower.starts_with("device.vulkan:")) return key;
  const std::string id = lower.substr(lower.find('.') + 1);
  const std::vector<DeviceInfo> devices = detect_devices();
  const DeviceInfo& device = device_named(devices, id);
  if (device.is(CardKind::software))
    fail<UsageError>("{0} is a software driver, which has no setting. Name it with --device {0}.", id);
  return "device." + device.key();
}

void settings_command(const SettingsArguments& arguments) {
  SettingsFile file(Home(arguments.home).settings_file());
  std::vector<std::string> changed_keys;
  const auto apply = [&](Preferences& preferences) {
    for (const std::string& change : arguments.settings) {
      const size_t equals = change.find('=');
      if (equals == std::string::npos) fail<UsageError>("\"{}\" is not KEY=VALUE.", change);
      const std::string key = stored_key(change.substr(0, equals));
      set_from_text(preferences, key, change.substr(equals + 1), unix_time());
      changed_keys.push_back(key);
    }
  };
  if (!arguments.settings.empty()) file.change(apply);
  Preferences preferences = file.current();
  preferences.forget_ended_pause(unix_time());
  preferences.devices.try_emplace("cpu", false);
  std::vector<Setting> shown;
  if (changed_keys.empty() || arguments.json) {
    shown = volunteer_settings(preferences);
  } else {
    for (const std::string& key : changed_keys) shown.push_back(find_volunteer_setting(preferences, key));
  }
  Json all;
  std::string text;
  for (const Setting& setting : shown) {
    all[setting.key()] = setting.json();
    text += formatted("{:<32} {}\n", setting.key() + "=" + setting.text(), setting.help());
  }
  std::cout << (arguments.json ? to_text(all) + "\n" : text);
}

void identity_command(const IdentityArguments& arguments) {
  const Home home(arguments.home);
  std::optional<Path> replaced;
  if (!arguments.restore.empty()) replaced = home.restore_identity(arguments.restore);
  const PublicKey key = home.existing_identity().public_key();
  if (!arguments.backup.empty()) home.back_up_identity(arguments.backup);
  if (arguments.json) {
    std::cout << to_text({{"key", key}, {"replaced", replaced ? Json(replaced->string()) : Json()}}) << '\n';
    return;
  }
  std::cout << key.hex() << '\n';
  if (replaced) std::cerr << formatted("The identity that this replaces is kept in {}.\n", replaced->string());
  if (!arguments.backup.empty())
    std::cerr << formatted("Whoever has {} can act as you. Keep it safe.\n", arguments.backup);
}

void declare_home(CommandOptions& command, HomeArguments& arguments) {
  command.text("--home DIR", arguments.home,
               "Keep your identity, settings and history in this folder. The default is your user's data folder.");
}

void declare_donate(CommandOptions& command, DonateArguments& arguments) {
  command.text(
      "LINK", arguments.link,
      "Join the project of this invite link. Without a link, work for the projects that you have already joined.");
  declare_home(command, arguments);
  declare_device(command, arguments.device);
  command.number("--threads N", arguments.threads, 1, max_cpu_threads,
                 "Use this many CPU threads. The default is the setting cpu_threads.");
  command.number("--pace SHARE", arguments.pace, 0.01, 1,
                 "Let the device compute for this fraction of the time. The default comes from the setting intensity.");
  command.flag("--always", arguments.always,
               "Work even while the PC is in use and outside the schedule, but never during a game.");
  // With this flag a volunteer neither outlives its rehearsal nor keeps it waiting.
  command.flag("--in-rehearsal", arguments.in_rehearsal, "").hidden();
}

}  // namespace

void add_volunteer_commands(CommandLine& line) {
  line.add("donate", "Train for a project until it ends.", "donate 'https://poems.example:7355/#key=...'",
           donate_command, declare_donate);
  line.add("history", "List the units that you have worked on.", "history --json", history_command,
           [](CommandOptions& command, HistoryArguments& arguments) {
             declare_home(command, arguments);
             command.text("--csv FILE", arguments.csv, "Write the units to this file for a spreadsheet.");
           });
  line.add("settings", "Show or change when and how hard this PC works.", "settings intensity=quiet pause=hour",
           settings_command, [](CommandOptions& command, SettingsArguments& arguments) {
             command.texts("SETTING KEY=VALUE", arguments.settings,
                           "Change these settings. A running volunteer follows them within two seconds.");
             declare_home(command, arguments);
           });
  line.add(
      "identity", "Show, back up or restore the key that your credit belongs to.", "identity --backup my-identity.key",
      identity_command, [](CommandOptions& command, IdentityArguments& arguments) {
        declare_home(command, arguments);
        command.text("--backup FILE", arguments.backup, "Copy your identity to this file, which you must keep secret.");
        command.text("--restore FILE", arguments.restore, "Earn credit for the identity in this file from now on.")
            .excludes("--backup");
      });
}

}  // namespace lullwork
