#include "core/volunteer/policy/policy.h"

#include <algorithm>
#include <cmath>

#include "core/base/text/translation.h"
#include "core/runner/trainer.h"

namespace lullwork {
namespace {

// A video or a busy web page stays below these.
constexpr int game_load_percent = 20;
constexpr int64_t game_memory_bytes = int64_t{2} << 30;
constexpr double load_lingers_seconds = 5;
// Work slows over this many degrees below the ceiling, and after a stop the card must cool by as many.
constexpr int warm_degrees = 5;
constexpr double slowest_share = 0.25;
// Of the GPU's free memory, this much is left for the desktop to grow into.
constexpr int64_t gpu_reserve_bytes = int64_t{256} << 20;
constexpr int64_t disk_reserve_bytes = 200'000'000;

// They draw the desktop itself, and training makes their frames look expensive.
constexpr std::array desktop_programs = {"Xorg",         "X",           "Xwayland", "gnome-shell", "mutter",
                                         "kwin_wayland", "kwin_x11",    "sway",     "Hyprland",    "cinnamon",
                                         "plasmashell",  "cosmic-comp", "xfwm4",    "picom",       "dwm"};

using Reason = std::optional<std::string>;

int64_t gigabytes(double count) { return std::llround(count * 1e9); }

bool is_among(const auto& names, const std::string& program) {
  return std::ranges::any_of(names, [&](const auto& name) { return is_same_program(name, program); });
}

const GpuReading* own_reading(const Situation& now) {
  const auto found = now.pc.gpus.find(now.device.key());
  return found == now.pc.gpus.end() ? nullptr : &found->second;
}

// Nothing is expected of a software driver, or of a card that no probe can find.
bool misses_reading(const Situation& now) {
  const std::optional<Gpu>& gpu = now.device.gpu;
  return gpu && gpu->can_be_read() && own_reading(now) == nullptr;
}

bool is_real_gpu(const DeviceInfo& device) { return device.gpu && !device.is(CardKind::software); }

std::string sign_in_words(const GameSign& sign) {
  if (sign.kind == GameSign::Kind::full_screen) {
    if (sign.program.empty()) return translate("policy", "Resting while a window fills the screen.").text();
    return translate("policy", "Resting while {} fills the screen.").with(sign.program);
  }
  if (!sign.program.empty()) return translate("policy", "Resting while {} runs.").with(sign.program);
  if (sign.kind == GameSign::Kind::steam) return translate("policy", "Resting while a Steam game runs.").text();
  return translate("policy", "Resting while a game runs.").text();
}

// A program that draws is taken for a game on whichever card it runs. One that computes needs only its own card.
Reason other_gpu_user(const Situation& now, const GpuReading& reading, bool own_card) {
  bool some_are_ignored = false;
  for (const GpuUser& user : reading.others) {
    const bool ignored = is_among(now.preferences.ignore, user.program);
    some_are_ignored = some_are_ignored || ignored;
    if (ignored || is_among(desktop_programs, user.program) || !(own_card || user.draws)) continue;
    if (user.load_percent.value_or(0) < game_load_percent && user.memory_bytes.value_or(0) < game_memory_bytes)
      continue;
    if (!user.program.empty()) return translate("policy", "Resting while {} uses the GPU.").with(user.program);
    return translate("policy", "Resting while another program uses the GPU.").text();
  }
  if (own_card && !reading.knows_load_by_process && !some_are_ignored &&
      now.seconds_untrained >= load_lingers_seconds && reading.load_percent.value_or(0) >= 2 * game_load_percent) {
    return translate("policy", "Resting while another program uses the GPU.").text();
  }
  return std::nullopt;
}

Reason running_game(const Situation& now) {
  for (const GameSign& sign : now.pc.games) {
    if (!is_among(now.preferences.ignore, sign.program)) return sign_in_words(sign);
  }
  for (const auto& [uuid, reading] : now.pc.gpus) {
    if (Reason reason = other_gpu_user(now, reading, uuid == now.device.key())) return reason;
  }
  return std::nullopt;
}

// A loading screen or a launcher's hand-over is not the end of the game.
Reason game_or_calm(const Situation& now, PolicyMemory& memory) {
  if (Reason game = running_game(now)) {
    memory.game_seen = now.uptime;
    return game;
  }
  if (!memory.game_seen || now.uptime - *memory.game_seen >= now.preferences.calm_seconds) return std::nullopt;
  return translate("policy", "Waiting a moment, in case the game goes on.").text();
}

Reason pause_of(const Situation& now) {
  const Pause pause = now.preferences.pause;
  if (pause == Pause::until_resumed || (pause == Pause::after_unit && !now.holds_unit))
    return translate("policy", "Paused until you resume.").text();
  const std::optional<int64_t> left = now.preferences.seconds_paused(now.unix_seconds);
  if (!left) return std::nullopt;
  return translate("policy", "Paused for another {} min.").with((*left + 59) / 60);
}

Reason heat_of(const Situation& now, PolicyMemory& memory) {
  const GpuReading* const reading = own_reading(now);
  if (reading == nullptr || !reading->celsius) return std::nullopt;
  const int64_t ceiling = now.preferences.ceiling();
  memory.too_hot = *reading->celsius >= ceiling || (memory.too_hot && *reading->celsius > ceiling - warm_degrees);
  if (!memory.too_hot) return std::nullopt;
  return translate("policy", "Cooling down: the GPU is at {} °C, and goes on at {} °C.")
      .with(*reading->celsius, ceiling - warm_degrees);
}

Reason data_cap_of(const Situation& now) {
  const int64_t cap = gigabytes(now.preferences.monthly_data_gb);
  if (cap == 0 || now.bytes_this_month < cap) return std::nullopt;
  return translate("policy", "Resting until next month: your data cap of {} is used up.").with(as_size(cap));
}

Reason disk_of(const Situation& now) {
  if (now.disk.free < disk_reserve_bytes)
    return translate("policy", "Resting until there is room: the disk has only {} free.").with(as_size(now.disk.free));
  const int64_t cap = gigabytes(now.preferences.disk_gb);
  if (now.disk.used <= cap) return std::nullopt;
  return translate("policy", "The projects' files take {}, over your cap of {}. Raise it, or leave a project.")
      .with(as_size(now.disk.used), as_size(cap));
}

Reason schedule_of(const Situation& now) {
  constexpr int week_hours = 7 * 24;
  for (int ahead = 0; ahead < week_hours; ++ahead) {
    const int hour = ((now.local.weekday * 24) + now.local.hour + ahead) % week_hours;
    if (!now.preferences.schedule.at(hour / 24)[hour % 24]) continue;
    if (ahead == 0) return std::nullopt;
    if (ahead < 24) return translate("policy", "Resting until {:02}:00, as your schedule says.").with(hour % 24);
    return translate("policy", "Resting for another {} hours, as your schedule says.").with(ahead);
  }
  return translate("policy", "Resting: your schedule allows no hour of the week.").text();
}

Reason use_of(const Situation& now) {
  const double needed = now.preferences.idle_minutes * 60;
  if (!now.pc.idle_seconds || *now.pc.idle_seconds >= needed) return std::nullopt;
  if (needed < 60) return translate("policy", "Waiting until the PC has been idle for {:.0f} s.").with(needed);
  return translate("policy", "Waiting until the PC has been idle for {:g} min.").with(now.preferences.idle_minutes);
}

Reason when(bool condition, const Phrase& phrase) { return condition ? Reason(phrase.text()) : std::nullopt; }

// In the order of Hold.
std::map<PauseReason, Reason> reasons_to_hold(const Situation& now, PolicyMemory& memory) {
  std::map<PauseReason, Reason> reasons = {
      {PauseReason::unusable, now.device.usable() ? Reason() : now.device.problem},
      {PauseReason::switched_off, when(!now.enabled, translate("policy", "Switched off."))},
      {PauseReason::no_project, when(!now.has_project, translate("policy", "There is no project to work for."))},
      {PauseReason::paused, pause_of(now)},
      {PauseReason::battery, when(now.pc.on_battery, translate("policy", "Resting while the PC runs on its battery."))},
      {PauseReason::driver_gone,
       when(misses_reading(now), translate("policy", "The GPU's driver does not answer. Lullwork keeps asking it."))},
      {PauseReason::game, game_or_calm(now, memory)},
      {PauseReason::metered, when(now.pc.metered && !now.preferences.work_when_metered,
                           translate("policy", "Resting while the connection is metered."))},
      {PauseReason::data_cap, data_cap_of(now)},
      {PauseReason::disk_full, disk_of(now)},
      {PauseReason::too_hot, heat_of(now, memory)}};
  if (!now.preferences.always) {
    reasons[PauseReason::schedule] = schedule_of(now);
    reasons[PauseReason::idleness_unknown] =
        when(!now.pc.idle_seconds,
             translate("policy", "Lullwork cannot tell when this PC is idle, so it works only if set to \"always\"."));
    reasons[PauseReason::in_use] = use_of(now);
  }
  std::erase_if(reasons, [](const auto& entry) { return !entry.second; });
  return reasons;
}

void slow_down_if_warm(const Situation& now, Verdict& verdict) {
  const GpuReading* const reading = own_reading(now);
  if (reading == nullptr || !reading->celsius) {
    // Without a temperature, nothing would notice the card getting too hot.
    if (is_real_gpu(now.device)) verdict.pace = std::min(verdict.pace, pace_of(Intensity::balanced));
    return;
  }
  const auto headroom = static_cast<double>(now.preferences.ceiling() - *reading->celsius);
  if (headroom >= warm_degrees) return;
  verdict.pace *= std::max(slowest_share, headroom / warm_degrees);
  verdict.sentence = translate("policy", "Slowed down to stay under {} °C.").with(now.preferences.ceiling());
}

// A trainer's own memory must not count against it, and not every driver tells it from the rest. So the free memory is
// taken while the card has no trainer, and that figure holds for as long as it has one.
int64_t memory_budget_of(const Situation& now, PolicyMemory& memory) {
  const GpuReading* const reading = own_reading(now);
  if (now.seconds_untrained >= load_lingers_seconds)
    memory.free_gpu_bytes = reading != nullptr ? reading->free_memory_bytes : std::nullopt;
  if (!memory.free_gpu_bytes) return 0;
  // At least a byte, since zero would mean no limit.
  const int64_t budget = std::max<int64_t>(1, *memory.free_gpu_bytes - gpu_reserve_bytes);
  const int64_t most = spare_gpu_memory(now.device, 0);
  return most > 0 ? std::min(budget, most) : budget;
}

}  // namespace

Verdict decide(const Situation& situation) {
  Verdict verdict{.pace = situation.chosen_pace > 0 ? situation.chosen_pace : situation.preferences.pace(),
                  .memory = situation.memory};
  verdict.memory_budget = memory_budget_of(situation, verdict.memory);
  const std::map<PauseReason, Reason> reasons = reasons_to_hold(situation, verdict.memory);
  verdict.game_running = reasons.contains(PauseReason::game);
  verdict.may_use_network =
      !verdict.game_running && !reasons.contains(PauseReason::metered) && !reasons.contains(PauseReason::data_cap);
  const bool paused = reasons.contains(PauseReason::paused) && situation.preferences.pause != Pause::after_unit;
  verdict.may_upload = verdict.may_use_network && !paused && !reasons.contains(PauseReason::battery);
  if (!reasons.empty() && is_wait_for_lull(reasons.begin()->first) && !situation.started_projects.empty()) {
    verdict.only_for = situation.started_projects;
    verdict.others_hold = reasons.begin()->first;
    verdict.others_sentence = reasons.begin()->second.value_or("");
  }
  if (reasons.empty() || !verdict.only_for.empty()) {
    verdict.may_lease = situation.preferences.pause != Pause::after_unit;
    if (!verdict.may_lease) verdict.sentence = translate("policy", "It stops after this unit.").text();
    slow_down_if_warm(situation, verdict);
  } else {
    verdict.hold = reasons.begin()->first;
    verdict.sentence = reasons.begin()->second.value_or("");
  }
  return verdict;
}

std::string temperature_note(const DeviceInfo& device, const GpuReading& reading) {
  if (!is_real_gpu(device) || reading.celsius || reading.asleep) return "";
  return translate("policy", "This card gives no temperature reading, so it never runs at full intensity.").text();
}

int64_t spare_gpu_memory(const DeviceInfo& device, int64_t memory_budget) {
  if (memory_budget > 0) return memory_budget;
  return device.gpu ? std::llround(static_cast<double>(device.gpu->memory_bytes) * background_memory_share) : 0;
}

std::string misfit(const Costs& costs, const DeviceInfo& device, int64_t memory_budget, const Preferences& preferences,
                   const DiskSpace& disk, int64_t own_bytes) {
  if (const int64_t usable = spare_gpu_memory(device, 0); usable > 0 && costs.gpu_memory_bytes > usable) {
    return translate("policy", "The project needs {} of GPU memory, and the {} can spare {}.")
        .with(as_size(costs.gpu_memory_bytes), device.name, as_size(usable));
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
