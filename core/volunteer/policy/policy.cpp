#include "core/volunteer/policy/policy.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/text/translation.h"
#include "core/runner/trainer.h"

namespace lullwork {
namespace {

// A video or a busy web page stays below these two limits.
constexpr int game_load_percent = 20;
constexpr int64_t game_memory_bytes = int64_t{2} << 30;
// A card's total load still includes a trainer's for this long after the trainer has ended.
constexpr double load_lingers_seconds = 5;
// Work slows over this many degrees below the ceiling, and after a stop the card must cool by as many.
constexpr int warm_degrees = 5;
constexpr double slowest_share = 0.25;
// This is longer than a step and its break, so that the pace follows the mean power and not its swings.
constexpr double power_response_seconds = 15;
constexpr double slowest_power_pace = 0.05;
// This much of the GPU's free memory is left for the desktop to grow into.
constexpr int64_t gpu_reserve_bytes = int64_t{256} << 20;
constexpr int64_t disk_reserve_bytes = 200'000'000;

// These programs draw the desktop itself, and training makes their frames look expensive.
constexpr std::array desktop_programs = {"Xorg",     "X",     "Xwayland", "gnome-shell", "mutter",      "kwin_wayland",
                                         "kwin_x11", "sway",  "Hyprland", "cinnamon",    "plasmashell", "cosmic-comp",
                                         "xfwm4",    "picom", "dwm",      "wallpaper32", "wallpaper64"};

using Reason = std::optional<std::string>;

int64_t gigabytes(double count) { return std::llround(count * 1e9); }

bool is_among(const auto& names, const std::string& program) {
  return std::ranges::any_of(names, [&](const auto& name) { return is_same_program(name, program); });
}

const GpuReading* own_reading(const PolicyInput& input) {
  const auto found = input.pc.gpus.find(input.device.key());
  return found == input.pc.gpus.end() ? nullptr : &found->second;
}

// No reading is expected from a software driver, or from a card that no probe can find.
bool misses_reading(const PolicyInput& input) {
  const std::optional<Gpu>& gpu = input.device.gpu;
  return gpu && gpu->can_be_read() && own_reading(input) == nullptr;
}

bool is_real_gpu(const DeviceInfo& device) { return device.gpu && !device.is(CardKind::software); }

std::string describe_game(const DetectedGame& game) {
  if (game.kind == DetectedGame::Kind::full_screen) {
    if (game.program.empty()) return translate("policy", "Resting while a window fills the screen.").text();
    return translate("policy", "Resting while {} fills the screen.").with(game.program);
  }
  if (!game.program.empty()) return translate("policy", "Resting while {} runs.").with(game.program);
  if (game.kind == DetectedGame::Kind::steam) return translate("policy", "Resting while a Steam game runs.").text();
  return translate("policy", "Resting while a game runs.").text();
}

// A program that draws counts as a game on whichever card it runs. One that only computes pauses only its own card.
Reason other_gpu_process(const PolicyInput& input, const GpuReading& reading, bool own_card) {
  bool some_are_ignored = false;
  for (const GpuProcess& process : reading.other_processes) {
    const bool ignored = is_among(input.preferences.ignore, process.program);
    some_are_ignored = some_are_ignored || ignored;
    if (ignored || is_among(desktop_programs, process.program) || !(own_card || process.uses_graphics)) continue;
    if (process.load_percent.value_or(0) < game_load_percent && process.memory_bytes.value_or(0) < game_memory_bytes)
      continue;
    if (!process.program.empty()) return translate("policy", "Resting while {} uses the GPU.").with(process.program);
    return translate("policy", "Resting while another program uses the GPU.").text();
  }
  if (own_card && !reading.has_per_process_load && !some_are_ignored &&
      input.seconds_untrained >= load_lingers_seconds && reading.load_percent.value_or(0) >= 2 * game_load_percent) {
    return translate("policy", "Resting while another program uses the GPU.").text();
  }
  return std::nullopt;
}

Reason running_game(const PolicyInput& input) {
  for (const DetectedGame& game : input.pc.games) {
    if (!is_among(input.preferences.ignore, game.program)) return describe_game(game);
  }
  for (const auto& [uuid, reading] : input.pc.gpus) {
    if (Reason reason = other_gpu_process(input, reading, uuid == input.device.key())) return reason;
  }
  return std::nullopt;
}

// A loading screen or a launcher's hand-over is not the end of the game.
Reason game_or_calm(const PolicyInput& input, PolicyState& state) {
  if (Reason game = running_game(input)) {
    state.game_seen = input.uptime;
    return game;
  }
  if (!state.game_seen || input.uptime - *state.game_seen >= input.preferences.calm_seconds) return std::nullopt;
  return translate("policy", "Waiting a moment, in case the game goes on.").text();
}

Reason pause_of(const PolicyInput& input) {
  const Pause pause = input.preferences.pause;
  if (pause == Pause::until_resumed || (pause == Pause::after_unit && !input.holds_unit))
    return translate("policy", "Paused until you resume.").text();
  const std::optional<int64_t> left = input.preferences.seconds_paused(input.unix_seconds);
  if (!left) return std::nullopt;
  return translate("policy", "Paused for another {} min.").with((*left + 59) / 60);
}

Reason heat_of(const PolicyInput& input, PolicyState& state) {
  const GpuReading* const reading = own_reading(input);
  if (reading == nullptr || !reading->celsius) return std::nullopt;
  const int64_t ceiling = input.preferences.ceiling();
  state.too_hot = *reading->celsius >= ceiling || (state.too_hot && *reading->celsius > ceiling - warm_degrees);
  if (!state.too_hot) return std::nullopt;
  return translate("policy", "Cooling down: the GPU is at {} °C. Training resumes at {} °C.")
      .with(*reading->celsius, ceiling - warm_degrees);
}

Reason data_cap_of(const PolicyInput& input) {
  const int64_t cap = gigabytes(input.preferences.monthly_data_gb);
  if (cap == 0 || input.bytes_this_month < cap) return std::nullopt;
  return translate("policy", "Resting until next month: your data cap of {} is used up.").with(as_size(cap));
}

Reason disk_of(const PolicyInput& input) {
  if (input.disk.free < disk_reserve_bytes)
    return translate("policy", "Resting until there is room: the disk has only {} free.")
        .with(as_size(input.disk.free));
  const int64_t cap = gigabytes(input.preferences.disk_gb);
  if (input.disk.used <= cap) return std::nullopt;
  return translate("policy", "The projects' files take {}, over your cap of {}. Raise it, or leave a project.")
      .with(as_size(input.disk.used), as_size(cap));
}

Reason schedule_of(const PolicyInput& input) {
  constexpr int week_hours = 7 * 24;
  for (int ahead = 0; ahead < week_hours; ++ahead) {
    const int hour = ((input.local.weekday * 24) + input.local.hour + ahead) % week_hours;
    if (!input.preferences.schedule.at(hour / 24)[hour % 24]) continue;
    if (ahead == 0) return std::nullopt;
    if (ahead < 24) return translate("policy", "Resting until {:02}:00, as your schedule says.").with(hour % 24);
    return translate("policy", "Resting for another {} hours, as your schedule says.").with(ahead);
  }
  return translate("policy", "Resting: your schedule allows no hour of the week.").text();
}

Reason use_of(const PolicyInput& input) {
  const double needed = input.preferences.idle_minutes * 60;
  if (!input.pc.idle_seconds || *input.pc.idle_seconds >= needed) return std::nullopt;
  if (needed < 60) return translate("policy", "Waiting until the PC has been idle for {:.0f} s.").with(needed);
  return translate("policy", "Waiting until the PC has been idle for {:g} min.").with(input.preferences.idle_minutes);
}

Reason when(bool condition, const Phrase& phrase) { return condition ? Reason(phrase.text()) : std::nullopt; }

// The map orders the reasons as PauseReason does.
std::map<PauseReason, Reason> reasons_to_pause(const PolicyInput& input, PolicyState& state) {
  std::map<PauseReason, Reason> reasons = {
      {PauseReason::unusable, input.device.usable() ? Reason() : input.device.problem},
      {PauseReason::switched_off, when(!input.enabled, translate("policy", "Switched off."))},
      {PauseReason::no_project, when(!input.has_project, translate("policy", "There is no project to work for."))},
      {PauseReason::paused, pause_of(input)},
      {PauseReason::chatting, when(input.is_chatting, translate("policy", "Resting while you chat with a model."))},
      {PauseReason::battery,
       when(input.pc.on_battery, translate("policy", "Resting while the PC runs on its battery."))},
      {PauseReason::driver_gone,
       when(misses_reading(input), translate("policy", "The GPU's driver does not answer. Lullwork keeps asking it."))},
      {PauseReason::game, game_or_calm(input, state)},
      {PauseReason::metered, when(input.pc.metered && !input.preferences.work_when_metered,
                                  translate("policy", "Resting while the connection is metered."))},
      {PauseReason::data_cap, data_cap_of(input)},
      {PauseReason::disk_full, disk_of(input)},
      {PauseReason::too_hot, heat_of(input, state)}};
  if (!input.preferences.always) {
    reasons[PauseReason::schedule] = schedule_of(input);
    reasons[PauseReason::idleness_unknown] =
        when(!input.pc.idle_seconds,
             translate("policy", "Lullwork cannot tell when this PC is idle, so it works only if set to \"always\"."));
    reasons[PauseReason::in_use] = use_of(input);
  }
  std::erase_if(reasons, [](const auto& entry) { return !entry.second; });
  return reasons;
}

void slow_down_if_warm(const PolicyInput& input, PolicyDecision& decision) {
  const GpuReading* const reading = own_reading(input);
  if (reading == nullptr || !reading->celsius) {
    // Without a temperature, nothing would notice the card getting too hot.
    if (is_real_gpu(input.device)) decision.pace = std::min(decision.pace, pace_of(Intensity::balanced));
    return;
  }
  const auto headroom = static_cast<double>(input.preferences.ceiling() - *reading->celsius);
  if (headroom >= warm_degrees) return;
  decision.pace *= std::max(slowest_share, headroom / warm_degrees);
  decision.sentence = translate("policy", "Slowed down to stay under {} °C.").with(input.preferences.ceiling());
}

// A card draws less than its limit while it computes, and more than nothing while it rests. So the pace starts at the
// wanted share, and then follows the integral of the error, which brings the mean of the readings to that share.
double pace_for_power(const PolicyInput& input, double fastest, PolicyState& state) {
  const double seconds = std::min(input.uptime - std::exchange(state.decided_at, input.uptime), 1.0);
  const double share = static_cast<double>(input.preferences.power_percent) / 100;
  if (share == 0 || !input.device.gpu) {
    state.power_pace = 0;
    return fastest;
  }
  const GpuReading* const reading = own_reading(input);
  if (state.power_pace == 0 || reading == nullptr || !reading->power_percent) {
    state.power_pace = share;
  } else if (input.is_training) {
    state.power_pace += (share - (*reading->power_percent / 100.0)) * seconds / power_response_seconds;
  }
  state.power_pace = std::min(std::max(state.power_pace, slowest_power_pace), fastest);
  return state.power_pace;
}

// A trainer's own memory must not count against it, and not every driver tells it from the rest. So the free memory is
// taken while the card has no trainer, and that figure holds for as long as it has one.
int64_t memory_budget_of(const PolicyInput& input, PolicyState& state) {
  const GpuReading* const reading = own_reading(input);
  if (input.seconds_untrained >= load_lingers_seconds)
    state.free_gpu_bytes = reading != nullptr ? reading->free_memory_bytes : std::nullopt;
  const int64_t limit = input.device.gpu ? gigabytes(input.preferences.gpu_memory_gb) : 0;
  if (!state.free_gpu_bytes && limit == 0) return 0;
  // The budget is at least one byte, since zero would mean no limit.
  int64_t budget = std::max<int64_t>(1, state.free_gpu_bytes.value_or(INT64_MAX) - gpu_reserve_bytes);
  if (limit > 0) budget = std::min(budget, limit);
  const int64_t most = spare_gpu_memory(input.device, 0);
  return most > 0 ? std::min(budget, most) : budget;
}

}  // namespace

PolicyDecision decide(const PolicyInput& input) {
  PolicyDecision decision{.pace = input.chosen_pace > 0 ? input.chosen_pace : input.preferences.pace(),
                          .state = input.state};
  decision.pace = pace_for_power(input, decision.pace, decision.state);
  decision.memory_budget = memory_budget_of(input, decision.state);
  const std::map<PauseReason, Reason> reasons = reasons_to_pause(input, decision.state);
  decision.game_running = reasons.contains(PauseReason::game);
  decision.may_use_network =
      !decision.game_running && !reasons.contains(PauseReason::metered) && !reasons.contains(PauseReason::data_cap);
  const bool paused = reasons.contains(PauseReason::paused) && input.preferences.pause != Pause::after_unit;
  decision.may_upload = decision.may_use_network && !paused && !reasons.contains(PauseReason::battery);
  if (!reasons.empty() && is_waiting_for_idle(reasons.begin()->first) && !input.started_projects.empty()) {
    decision.only_for = input.started_projects;
    decision.others_pause_reason = reasons.begin()->first;
    decision.others_sentence = reasons.begin()->second.value_or("");
  }
  if (reasons.empty() || !decision.only_for.empty()) {
    decision.may_lease = input.preferences.pause != Pause::after_unit;
    if (!decision.may_lease) decision.sentence = translate("policy", "Training stops after this piece of work.").text();
    slow_down_if_warm(input, decision);
  } else {
    decision.pause_reason = reasons.begin()->first;
    decision.sentence = reasons.begin()->second.value_or("");
  }
  return decision;
}

std::string temperature_note(const DeviceInfo& device, const GpuReading& reading) {
  if (!is_real_gpu(device) || reading.celsius || reading.asleep) return "";
  return translate("policy", "This card gives no temperature reading, so it never runs at full intensity.").text();
}

int64_t spare_gpu_memory(const DeviceInfo& device, int64_t memory_budget) {
  if (memory_budget > 0) return memory_budget;
  return device.gpu ? std::llround(static_cast<double>(device.gpu->memory_bytes) * background_memory_share) : 0;
}

std::string why_project_does_not_fit(const Costs& costs, const DeviceInfo& device, int64_t memory_budget,
                                     const Preferences& preferences, const DiskSpace& disk, int64_t own_bytes) {
  if (const int64_t usable = spare_gpu_memory(device, 0); usable > 0 && costs.gpu_memory_bytes > usable) {
    return translate("policy", "The project needs {} of GPU memory, and the {} can spare {}.")
        .with(as_size(costs.gpu_memory_bytes), device.name, as_size(usable));
  }
  if (const int64_t limit = gigabytes(preferences.gpu_memory_gb);
      device.gpu && limit > 0 && costs.gpu_memory_bytes > limit) {
    return translate("policy", "The project needs {} of GPU memory, which is more than your limit of {}.")
        .with(as_size(costs.gpu_memory_bytes), as_size(limit));
  }
  if (memory_budget > 0 && costs.gpu_memory_bytes > memory_budget) {
    return translate("policy",
                     "Waiting for GPU memory: the project needs {0}, and other programs leave {1} on the {2}.")
        .with(as_size(costs.gpu_memory_bytes), as_size(memory_budget), device.name);
  }
  const int64_t more = std::max<int64_t>(0, costs.disk_bytes - own_bytes);
  if (disk.used + more > gigabytes(preferences.disk_gb)) {
    return translate("policy", "The project needs {} of disk, which would pass your cap of {}.")
        .with(as_size(costs.disk_bytes), as_size(gigabytes(preferences.disk_gb)));
  }
  if (more > disk.free - disk_reserve_bytes) {
    return translate("policy", "The project needs {} of disk, and only {} is free.")
        .with(as_size(costs.disk_bytes), as_size(disk.free));
  }
  return "";
}

}  // namespace lullwork
