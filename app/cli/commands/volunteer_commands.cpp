// donate, history, settings and identity.
#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/process/this_process.h"
#include "core/volunteer/donation.h"
#include "core/volunteer/history/reports.h"
#include "core/volunteer/home.h"
#include "core/volunteer/settings/settings_file.h"
#include "core/volunteer/settings/settings_keys.h"

namespace lullwork {
namespace {

// Each command reads the arguments that its --help lists.
struct Arguments : CommonArguments {
  std::string subject;
  std::string output;
  std::vector<std::string> settings;
  std::string home;
  std::string device = "auto";
  std::optional<int64_t> threads;
  std::optional<double> pace;
  bool always = false;
  bool in_rehearsal = false;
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

void donate_command(const Arguments& arguments) {
  const std::stop_token stop = stop_on_signal();
  refuse_suspension("Suspended, Lullwork could not give the GPU back. Use Ctrl-C, or lullwork settings pause=hour.");
  if (arguments.in_rehearsal) terminate_when_stdin_ends();
  const std::optional<Invite> invite =
      arguments.subject.empty() ? std::nullopt : std::optional(parse_invite(arguments.subject));
  // Refuses a device that is absent or cannot train.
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
  std::cout << (arguments.json ? to_text({{"finished", finished}, {"earned_tokens", earned}})
                               : formatted("{} You have earned {} tokens in all.",
                                           finished ? "The project is finished." : "Stopped.", with_commas(earned)))
            << '\n';
}

void history_command(const Arguments& arguments) {
  if (!arguments.home.empty() && !std::filesystem::is_directory(arguments.home))
    fail("There is no folder {}.", arguments.home);
  const Path file = Home(arguments.home).history_file();
  if (!arguments.output.empty()) {
    const History history(file);
    export_history_csv(history, {}, arguments.output);
    std::cout << (arguments.json ? to_text({{"file", arguments.output}, {"units", history.count()}})
                                 : formatted("Wrote {} units to {}.", with_commas(history.count()), arguments.output))
              << '\n';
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
    std::cout << "No units yet. Join a project with lullwork donate LINK.\n";
    return;
  }
  std::cout << formatted("{:<24} {:>6} {:>8} {:>12}  {}\n", "Project", "Round", "Unit", "Tokens", "Outcome");
  for (const HistoryEntry& entry : entries) {
    std::cout << printable(formatted("{:<24.24} {:>6} {:>8} {:>12}  {}{}{}\n", entry.project_name, entry.round,
                                     entry.unit, with_commas(entry.tokens), entry.outcome,
                                     entry.reason.empty() ? "" : ": ", entry.reason));
  }
  std::cout << formatted("{} tokens earned.\n", with_commas(History(file).earned_tokens()));
}

// The numbers of devices change when cards are added, so "device.vulkan:1" is stored under that card's UUID.
std::string stored_key(const std::string& key) {
  const std::string folded = lower_case(trimmed(key));
  if (!folded.starts_with("device.cuda:") && !folded.starts_with("device.vulkan:")) return key;
  const std::string id = folded.substr(folded.find('.') + 1);
  const std::vector<DeviceInfo> devices = detect_devices();
  const DeviceInfo& device = device_named(devices, id);
  if (device.is(CardKind::software))
    fail<UsageError>("{0} is a software driver, which has no setting. Name it with --device {0}.", id);
  return "device." + device.key();
}

void settings_command(const Arguments& arguments) {
  SettingsFile file(Home(arguments.home).settings_file());
  std::vector<SettingKey> shown;
  const auto apply = [&](Preferences& preferences) {
    for (const std::string& change : arguments.settings) {
      const size_t equals = change.find('=');
      if (equals == std::string::npos) fail<UsageError>("\"{}\" is not KEY=VALUE.", change);
      const std::string key = stored_key(change.substr(0, equals));
      set_from_text(preferences, key, change.substr(equals + 1), unix_time());
      shown.push_back(find_setting_key(key));
    }
  };
  if (!arguments.settings.empty()) file.change(apply);
  Preferences preferences = file.current();
  preferences.forget_ended_pause(unix_time());
  preferences.devices.try_emplace("cpu", false);
  if (shown.empty() || arguments.json) shown = setting_keys(preferences);
  Json all;
  std::string text;
  for (const SettingKey& key : shown) {
    all[key.name] = key.get(preferences);
    text += formatted("{:<32} {}\n", key.name + "=" + setting_as_text(all[key.name]), key.help);
  }
  std::cout << (arguments.json ? to_text(all) + "\n" : text);
}

void identity_command(const Arguments& arguments) {
  const Home home(arguments.home);
  std::optional<Path> replaced;
  if (!arguments.subject.empty()) replaced = home.restore_identity(arguments.subject);
  const std::string key = home.existing_identity().public_key();
  if (!arguments.output.empty()) home.back_up_identity(arguments.output);
  if (arguments.json) {
    std::cout << to_text({{"key", key}, {"replaced", replaced ? Json(replaced->string()) : Json()}}) << '\n';
    return;
  }
  std::cout << key << '\n';
  if (replaced) std::cerr << formatted("The identity that this replaces is kept in {}.\n", replaced->string());
  if (!arguments.output.empty())
    std::cerr << formatted("Whoever has {} can act as you. Keep it safe.\n", arguments.output);
}

void add_home(CommandOptions& command, Arguments& arguments) {
  command.text("--home DIR", arguments.home, "Where your identity and history are (default: your user's data folder)");
}

void declare_donate(CommandOptions& command, Arguments& arguments) {
  command.text("LINK", arguments.subject, "The project's invite link (default: the projects already joined)");
  add_home(command, arguments);
  command.text("--device", arguments.device, device_help);
  command.number("--threads N", arguments.threads, 1, 1024, "CPU threads (default: the setting cpu_threads)");
  command.number("--pace SHARE", arguments.pace, 0.01, 1,
                 "The share of the time in which the device computes (default: the intensity's)");
  command.flag("--always", arguments.always,
               "Work while the PC is in use and outside the schedule, but never during a game");
  // A rehearsal's volunteers must neither outlive it nor keep it waiting.
  command.flag("--in-rehearsal", arguments.in_rehearsal, "").hidden();
}

}  // namespace

void add_volunteer_commands(CommandLine& line) {
  line.add("donate", "Train for a project until it ends", "donate 'https://poems.example:7355/#key=...'",
           donate_command, declare_donate);
  line.add("history", "List the units that you have worked on", "history --json", history_command,
           [](CommandOptions& command, Arguments& arguments) {
             add_home(command, arguments);
             command.text("--csv FILE", arguments.output, "Write them to a file for a spreadsheet");
           });
  line.add("settings", "Show or change when and how hard this PC works", "settings intensity=quiet pause=hour",
           settings_command, [](CommandOptions& command, Arguments& arguments) {
             command.texts("SETTING KEY=VALUE", arguments.settings,
                           "A volunteer that is running obeys within two seconds");
             add_home(command, arguments);
           });
  line.add("identity", "Show, back up or restore the key that your credit belongs to",
           "identity --backup my-identity.key", identity_command, [](CommandOptions& command, Arguments& arguments) {
             add_home(command, arguments);
             command.text("--backup FILE", arguments.output, "Keep this file secret");
             command.text("--restore FILE", arguments.subject, "From now on, this PC earns for that identity")
                 .excludes("--backup");
           });
}

}  // namespace lullwork
