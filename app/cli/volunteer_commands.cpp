// donate, history and gpus.
#include <algorithm>
#include <iostream>

#include "app/cli/commands.h"
#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/this_process.h"
#include "core/volunteer/agent.h"
#include "core/volunteer/history.h"
#include "core/volunteer/home.h"

namespace lullwork {
namespace {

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

Json gpu_to_json(const DeviceInfo& device, const Gpu& gpu) {
  return {{"device", device.id},       {"name", gpu.name},
          {"uuid", gpu.uuid},          {"driver", gpu.driver},
          {"usable", device.usable()}, {"memory_bytes", gpu.memory_bytes > 0 ? Json(gpu.memory_bytes) : Json()},
          {"problem", device.problem}};
}

}  // namespace

void donate_command(const Arguments& arguments) {
  const std::stop_token stop = stop_on_signal();
  if (arguments.in_rehearsal) terminate_when_stdin_ends();
  const AgentOptions options{.home = arguments.home,
                             .invite = parse_invite(arguments.subject),
                             .device = find_device(arguments.device),
                             .threads = arguments.threads,
                             .pace = arguments.pace,
                             .give_up_if_too_slow = arguments.in_rehearsal,
                             .log = log_to_stderr};
  const bool finished = donate(options, stop);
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

void gpus_command(const Arguments& arguments) {
  Json all = Json::array();
  std::string text;
  for (const DeviceInfo& device : detect_devices()) {
    if (!device.gpu) continue;
    const Gpu& gpu = *device.gpu;
    all.push_back(gpu_to_json(device, gpu));
    const std::string memory = gpu.memory_bytes > 0 ? formatted("{} MiB, ", with_commas(gpu.memory_bytes >> 20)) : "";
    text += formatted("{}  {} ({}driver {}). {}\n", device.id, gpu.name, memory, gpu.driver,
                      device.usable() ? "It can train." : device.problem);
  }
  if (text.empty()) text = "No NVIDIA GPU with a working driver was found. This PC can donate its CPU.\n";
  std::cout << (arguments.json ? to_text(all) + "\n" : text);
}

}  // namespace lullwork
