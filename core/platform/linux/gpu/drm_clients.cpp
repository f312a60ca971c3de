#include "core/platform/linux/gpu/drm_clients.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>

#include "core/base/text/text.h"
#include "core/platform/linux/system_files.h"

namespace lullwork {
namespace {

// These are the engines' names in amdgpu, i915 and xe. Engines that only copy memory or process video are left out,
// because they do not compete with training.
constexpr std::array<std::string_view, 3> graphics_engines = {"gfx", "render", "rcs"};
constexpr std::array<std::string_view, 5> counted_engines = {"gfx", "render", "rcs", "compute", "ccs"};

using Fields = std::map<std::string, std::string>;

Fields read_fields(const Path& file) {
  Fields fields;
  std::istringstream lines(read_file_head(file.string()));
  for (std::string line; std::getline(lines, line);) {
    const size_t colon = line.find(':');
    if (line.starts_with("drm-") && colon != std::string::npos)
      fields[line.substr(4, colon - 4)] = trimmed(std::string_view(line).substr(colon + 1));
  }
  return fields;
}

std::optional<double> fdinfo_number(const Fields& fields, const std::string& key) {
  const auto found = fields.find(key);
  const std::optional<int64_t> number = found == fields.end() ? std::nullopt : leading_number(found->second);
  if (!number) return std::nullopt;
  const double unit = found->second.ends_with("MiB") ? 0x1p20 : (found->second.ends_with("KiB") ? 0x1p10 : 1);
  return static_cast<double>(*number) * unit;
}

// The card's own memory is called "vram" in amdgpu, "local0" in i915 and "vram0" in xe. Older versions of amdgpu have
// only the last key.
std::optional<int64_t> memory_of(const Fields& fields) {
  constexpr double max_bytes = 1e15;
  for (const char* const key : {"resident-vram", "resident-local0", "resident-vram0", "memory-vram"}) {
    if (const std::optional<double> bytes = fdinfo_number(fields, key))
      return std::llround(std::min(*bytes, max_bytes));
  }
  return std::nullopt;
}

std::vector<Path> descriptors_of_cards(const Path& process) {
  std::vector<Path> files;
  for (const Path& descriptor : folder_entries(process / "fd")) {
    if (link_target(descriptor.string()).starts_with("/dev/dri/"))
      files.push_back(process / "fdinfo" / descriptor.filename());
  }
  return files;
}

// This maps each engine's name to its load in percent.
using Loads = std::map<std::string, double>;

int busiest(const Loads& loads) {
  double max_load = 0;
  for (const auto& [engine, load] : loads) max_load = std::max(max_load, load);
  return static_cast<int>(std::lround(std::min(max_load, 100.0)));
}

}  // namespace

struct DrmClients::Client {
  int64_t process_id = 0;
  Fields fields;
};

// Listing every process's file descriptors is costly. A program opens its card soon after it starts, so each process is
// searched at longer and longer intervals.
void DrmClients::find_open_cards() {
  std::map<int64_t, OpenCards> running;
  for (const Path& process : folder_entries(proc_folder_)) {
    const std::optional<int64_t> id = leading_number(process.filename().string());
    if (!id) continue;
    OpenCards& open = running[*id] = std::move(open_cards_[*id]);
    if (!open.searches.is_due()) continue;
    open.searches.record_attempt();
    open.files = descriptors_of_cards(process);
  }
  open_cards_ = std::move(running);
}

// Several descriptors and processes may share one client. It is counted once, for the process with the highest id,
// since a descriptor is handed from a parent or a session manager to the program that uses it.
std::map<DrmClients::ClientId, DrmClients::Client> DrmClients::read_clients() const {
  std::map<ClientId, Client> clients;
  for (const auto& [process_id, open] : open_cards_) {
    for (const Path& file : open.files) {
      const Fields fields = read_fields(file);
      if (fields.contains("pdev") && fields.contains("client-id"))
        clients[{fields.at("pdev"), fields.at("client-id")}] = {process_id, fields};
    }
  }
  return clients;
}

// amdgpu and i915 count busy nanoseconds. xe counts busy cycles beside the cycles that have passed.
std::map<std::string, double> DrmClients::advance(const Client& client, Counters& counters, double now) {
  Loads loads;
  for (const std::string_view name : counted_engines) {
    const std::string engine(name);
    const std::optional<double> cycles = fdinfo_number(client.fields, "total-cycles-" + engine);
    const std::optional<double> busy = fdinfo_number(client.fields, (cycles ? "cycles-" : "engine-") + engine);
    // amdgpu leaves out an engine that the client has never used.
    const Counter latest{busy.value_or(0), cycles.value_or(now * 1e9)};
    const auto [counter, is_new] = counters.try_emplace(engine, latest);
    const Counter before = counter->second;
    // A counter may step back for a moment, and the kernel asks readers to keep the larger value.
    counter->second = {std::max(before.busy, latest.busy), latest.elapsed};
    if (is_new || !busy || latest.elapsed <= before.elapsed) continue;
    // A group of engines is not divided by its capacity, because a program that fills one of them is hard at work.
    loads[engine] = 100 * (counter->second.busy - before.busy) / (latest.elapsed - before.elapsed);
  }
  return loads;
}

std::map<std::string, DrmUsage> DrmClients::read(double now) {
  find_open_cards();
  std::map<std::string, DrmUsage> cards;
  std::map<std::string, Loads> card_loads;
  std::map<std::pair<std::string, int64_t>, Loads> process_loads;
  std::map<ClientId, Counters> counters;
  for (const auto& [id, client] : read_clients()) {
    DrmUsage& card = cards[id.first];
    GpuProcess& process = card.processes[client.process_id];
    if (const std::optional<int64_t> bytes = memory_of(client.fields)) {
      process.memory_bytes = process.memory_bytes.value_or(0) + *bytes;
      card.memory_bytes = card.memory_bytes.value_or(0) + *bytes;
    }
    Loads& engine_loads = process_loads[{id.first, client.process_id}];
    for (const auto& [engine, load] : advance(client, counters[id] = std::move(counters_[id]), now)) {
      engine_loads[engine] += load;
      card_loads[id.first][engine] += load;
      process.uses_graphics = process.uses_graphics || (load > 0 && std::ranges::count(graphics_engines, engine) > 0);
      process.load_percent = busiest(engine_loads);
      card.load_percent = busiest(card_loads[id.first]);
    }
  }
  counters_ = std::move(counters);
  return cards;
}

}  // namespace lullwork
