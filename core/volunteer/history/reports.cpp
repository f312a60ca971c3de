#include "core/volunteer/history/reports.h"

#include <algorithm>

#include "core/base/clock.h"
#include "core/base/files/durable_files.h"
#include "core/base/process/this_process.h"
#include "core/base/text/spreadsheet_cell.h"
#include "core/base/text/text.h"
#include "core/base/version.h"
#include "core/volunteer/home.h"
#include "core/volunteer/settings/volunteer_settings.h"

namespace lullwork {
namespace {

constexpr size_t log_tail_bytes = 64'000;

std::string csv_row(const HistoryEntry& entry) {
  const LocalTime started = local_time(entry.started);
  return formatted("{} {},{},{},{},{},{},{:.1f},{},{},{}\r\n", started.day, started.time_of_day,
                   spreadsheet_cell(entry.project_name), entry.round, entry.unit, spreadsheet_cell(entry.device),
                   entry.tokens, entry.seconds, spreadsheet_cell(name_of(entry.outcome)),
                   spreadsheet_cell(entry.reason), spreadsheet_cell(entry.receipt));
}

// Keys, invites and upload tickets are all long runs of hexadecimal digits.
std::string without_keys(std::string_view text) {
  constexpr size_t shortest_key = 32;
  std::string kept;
  while (!text.empty()) {
    const size_t digits = std::min(text.find_first_not_of("0123456789abcdefABCDEF"), text.size());
    const size_t length = std::max<size_t>(1, digits);
    kept += digits >= shortest_key ? "(hidden)" : text.substr(0, length);
    text.remove_prefix(length);
  }
  return kept;
}

std::string or_unknown(const auto& reading) { return reading ? formatted("{}", *reading) : "unknown"; }

std::string device_lines(const DeviceView& device) {
  std::string text = formatted("{}: {}, {}. {}\n", device.info.id, device.info.name, device.enabled ? "on" : "off",
                               device.work.sentence);
  if (const std::optional<Gpu>& gpu = device.info.gpu) {
    text += formatted("  driver {}, capability {}, memory {}, load {}%, {} °C, {} W\n", gpu->driver, gpu->capability,
                      as_size(gpu->memory_bytes), or_unknown(device.reading.load_percent),
                      or_unknown(device.reading.celsius), or_unknown(device.reading.watts));
  }
  for (const std::string& note : device.notes) text += formatted("  {}\n", note);
  return text;
}

std::string log_tail(const Path& file) {
  if (!std::filesystem::exists(file)) return "";
  const std::string log = read_file(file);
  // The tail begins at the start of a line, so that no key is cut too short to be recognised.
  return log.size() <= log_tail_bytes ? log : log.substr(log.find('\n', log.size() - log_tail_bytes) + 1);
}

}  // namespace

void export_history_csv(const History& history, const HistoryFilter& filter, const Path& file) {
  constexpr int64_t page = 2000;
  std::vector<std::string> rows;
  for (auto entries = history.entries(filter, page); !entries.empty();
       entries = history.entries(filter, page, entries.back().id)) {
    for (const HistoryEntry& entry : entries) rows.push_back(csv_row(entry));
  }
  rows.emplace_back("\xEF\xBB\xBFstarted,project,round,unit,device,tokens,seconds,outcome,reason,receipt\r\n");
  std::ranges::reverse(rows);
  write_file_durably(file, joined(rows, ""));
}

std::string diagnostics(const VolunteerView& view, const Path& home) {
  std::string text = formatted("Lullwork {} on {} cores\n{}\nIdleness is read from: {}\n\nDevices\n", this_version(),
                               usable_cores(), view.sentence, view.idle_source.empty() ? "nowhere" : view.idle_source);
  if (!view.why_no_gpu.empty()) text += view.why_no_gpu + "\n";
  for (const DeviceView& device : view.devices) text += device_lines(device);

  text += "\nProjects\n";
  for (const ProjectView& project : view.projects) {
    text += formatted("{}: {}, share {}, {} on disk. {} {} {}\n", project.joined.name,
                      project.joined.donating ? "donating" : "watching", project.joined.share,
                      as_size(project.disk_bytes), project.donation.sentence, project.unreachable, project.problem);
  }

  text += "\nSettings\n";
  Preferences shown = view.preferences;
  if (const size_t end = shown.proxy.rfind('@'); end != std::string::npos) shown.proxy.replace(0, end, "(hidden)");
  for (const Setting& setting : volunteer_settings(shown)) text += formatted("{}={}\n", setting.key(), setting.text());

  const Home folder(home);
  text += "\nLatest units\n";
  for (const HistoryEntry& entry : History(folder.history_file()).entries({}, 20)) {
    text += formatted("{}, unit {}, on {}: {} after {:.0f} s. {}\n", entry.project_name, entry.unit, entry.device,
                      entry.outcome, entry.seconds, entry.reason);
  }
  return without_keys(printable(text + "\nLog\n" + log_tail(folder.log_file())));
}

}  // namespace lullwork
