#include "core/volunteer/policy/supervisor.h"

#include <algorithm>
#include <utility>

#include "core/base/text/translation.h"

namespace lullwork {
namespace {

constexpr double busy_look_seconds = 0.2;
constexpr double idle_look_seconds = 2;
constexpr double detection_rest_seconds = 60;

constexpr auto key_of = [](const auto& device) { return device.info.key(); };

// The owner started the rehearsal and waits for it, at this very PC.
void blind_for_rehearsal(Situation& situation) {
  const auto found = situation.pc.gpus.find(situation.device.key());
  const GpuReading own = found == situation.pc.gpus.end() ? GpuReading() : found->second;
  situation.pc = {
      .gpus = {{situation.device.key(), {.celsius = own.celsius, .free_memory_bytes = own.free_memory_bytes}}}};
  situation.preferences.intensity = Intensity::full;
  situation.preferences.always = true;
  situation.preferences.disk_gb = 1e6;
}

// A device that --device names keeps only that back end, and a software driver is left out unless it is the one named.
// Returns why the named device cannot be used, or else nothing.
std::string narrow_to_choice(std::vector<DeviceInfo>& devices, const std::string& chosen) {
  std::erase_if(devices, [&](const DeviceInfo& device) {
    return device.is(CardKind::software) && std::ranges::count(device.back_ends, chosen, &BackEnd::id) == 0;
  });
  if (chosen == "auto") return "";
  try {
    const DeviceInfo named = choose_device(devices, chosen);
    *std::ranges::find(devices, named.key(), &DeviceInfo::key) = named;
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

// The verdict is newer than what the worker last said.
WorkStatus combined(WorkStatus work, const Verdict& verdict) {
  if (verdict.may_train()) {
    if (work.sentence.empty()) return {Activity::connecting, translate("policy", "Starting.").text()};
    if (!verdict.sentence.empty()) work.sentence += " " + verdict.sentence;
    return work;
  }
  if (work.activity == Activity::uploading && verdict.may_upload) return work;
  return {Activity::held, verdict.sentence, work.project, work.unit};
}

}  // namespace

Supervisor::Supervisor(VolunteerContext& workshop)
    : workshop_(workshop), thread_([this](const std::stop_token& stop) { run(stop); }) {}

Supervisor::~Supervisor() {
  thread_ = {};
  // All at once, so that no trainer waits for another device's goodbye to its server.
  for (const Device& device : devices_) {
    if (device.worker) device.worker->ask_to_leave();
  }
}

void Supervisor::describe(VolunteerView& view) const {
  const std::scoped_lock lock(mutex_);
  view.ready = ready_;
  view.why_no_gpu = why_no_gpu_;
  view.idle_source = idle_source_;
  view.sentence = translate("policy", "Looking at this PC.").text();
  if (!ready_) return;
  view.hold = why_no_gpu_.empty() ? PauseReason::switched_off : PauseReason::unusable;
  view.sentence = why_no_gpu_.empty() ? translate("policy", "Every device is switched off.").text() : why_no_gpu_;
  view.game_running = cpu().verdict.game_running;
  for (ProjectView& project : view.projects) project.donation = donation_to(project, view.preferences);
  bool any_enabled = false;
  for (const Device& device : devices_) {
    const WorkStatus work = combined(device.worker ? device.worker->status() : WorkStatus(), device.verdict);
    std::vector<std::string> notes = {device.temperature_note, device.worker ? device.worker->fallback_sentence() : "",
                                      device.info.advice};
    std::erase(notes, "");
    view.devices.push_back({device.info, device.enabled, device.verdict.hold, device.reading, work, notes});
    if (!device.enabled || (std::exchange(any_enabled, true) && work.activity <= view.activity)) continue;
    view.activity = work.activity;
    view.hold = device.verdict.hold;
    view.sentence = work.sentence;
  }
}

DonationView Supervisor::donation_to(const ProjectView& project, const Preferences& preferences) const {
  const std::string& key = project.joined.invite.project_key;
  const SharedMembership membership = workshop_.projects.find(key);
  if (!membership || !workshop_.is_wanted(*membership)) return {};
  DonationView best{.sentence = why_no_gpu_.empty()
                                    ? translate("policy", "Every device is switched off.").text()
                                    : translate("policy", "No GPU can train, and the CPU is switched off.").text()};
  for (const Device& device : devices_) {
    if (!device.worker || !device.enabled || !workshop_.is_wanted(*membership, device.info)) continue;
    std::string obstacle = membership->problem_of(device.info.key());
    if (obstacle.empty()) obstacle = why_unable(device, project, preferences);
    const Verdict& verdict = device.verdict;
    const PauseReason hold = verdict.hold_of(key);
    if (!obstacle.empty()) {
      if (!best.has_device) best.sentence = obstacle;
    } else if (hold == PauseReason::none) {
      best = {.has_device = true};
    } else if (!best.has_device || (best.hold != PauseReason::none && hold > best.hold)) {
      best = {true, hold, verdict.may_train() ? verdict.others_sentence : verdict.sentence};
    }
  }
  const std::map<std::string, int64_t> started = started_.minutes_left(uptime_.seconds());
  if (best.has_device && started.contains(key)) best.started_minutes_left = started.at(key);
  return best;
}

// A device learns a project's needs only once it may work, so until then the project's own figures count.
std::string Supervisor::why_unable(const Device& device, const ProjectView& project,
                                   const Preferences& preferences) const {
  std::string reason = device.worker->why_unfit_for(project.joined.invite.project_key);
  if (!reason.empty() || !project.status || device.verdict.may_train_for(project.joined.invite.project_key))
    return reason;
  return misfit(project.status->costs, device.info, 0, preferences, disk_, project.disk_bytes);
}

void Supervisor::work_now_for(const std::string& project, bool wanted) {
  wanted ? started_.start(project, uptime_.seconds()) : started_.end(project);
  workshop_.look_again.ring();
}

std::set<std::string> Supervisor::started_projects(const DeviceInfo& device) const {
  std::set<std::string> keys;
  for (const SharedMembership& project : workshop_.projects.all()) {
    if (started_minutes_.contains(project->key()) && workshop_.is_wanted(*project, device)) keys.insert(project->key());
  }
  return keys;
}

void Supervisor::wake() {
  workshop_.look_again.ring();
  workshop_.ask_for_news.ring();
  const std::scoped_lock lock(mutex_);
  for (const Device& device : devices_) {
    if (device.worker) device.worker->wake();
  }
}

void Supervisor::run(const std::stop_token& stop) {
  start_detection();
  const std::unique_ptr<PcWatcher> watcher = workshop_.options.edges.watch_pc();
  detection_.wait();
  while (!stop.stop_requested()) {
    bool soon = false;
    try {
      take_detection();
      soon = look(*watcher);
    } catch (const std::exception& error) {
      workshop_.log(formatted("Could not look at this PC. {}", error.what()));
      // Not knowing is no permission.
      for (const Device& device : devices_) {
        if (device.worker) device.worker->obey({.hold = PauseReason::idleness_unknown}, {});
      }
    }
    workshop_.look_again.wait(soon || detection_.valid() ? busy_look_seconds : idle_look_seconds, stop);
  }
  watcher->keep_awake(false);
}

// On a thread of its own, since it starts a trainer to learn what that was built for.
void Supervisor::start_detection() {
  detection_ = std::async(std::launch::async, [this]() -> Detection {
    const VolunteerOptions& options = workshop_.options;
    if (options.overrides.device == "cpu") return {describe_devices({}, false)};
    const std::vector<std::string> makers = find_card_makers();
    try {
      std::vector<DeviceInfo> devices = options.edges.detect_devices();
      std::string reason = narrow_to_choice(devices, options.overrides.device);
      if (options.overrides.device == "auto") reason = why_no_gpu(devices, makers);
      return {devices, reason, !reason.empty() && !makers.empty()};
    } catch (const std::exception& error) {
      return {describe_devices({}, false), error.what(), !makers.empty()};
    }
  });
}

void Supervisor::take_detection() {
  if (!detection_.valid() || detection_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
  const Detection found = detection_.get();
  why_no_default_gpu_ = found.why_no_gpu;
  // The intervals grow fourfold, so a PC that will never have a usable GPU is soon left in peace.
  if (found.is_worth_repeating) next_repetition_ = (4 * uptime_.seconds()) + detection_rest_seconds;
  const std::string& chosen = workshop_.options.overrides.device;
  std::set<std::string> workers;
  for (const DeviceInfo& info : found.devices) {
    if (info.usable() && (chosen == "auto" || chosen == info.id)) workers.insert(info.key());
  }
  if (devices_.empty()) settle_units_without_device(workers);

  const std::scoped_lock lock(mutex_);
  for (const DeviceInfo& info : found.devices) {
    auto device = std::ranges::find(devices_, info.key(), key_of);
    if (device == devices_.end()) device = devices_.emplace(devices_.end());
    if (device->worker) continue;
    device->info = info;
    if (workers.contains(info.key())) device->worker = std::make_unique<DeviceWorker>(workshop_, info);
  }
  std::ranges::stable_partition(devices_, [](const Device& device) { return device.info.gpu.has_value(); });
}

// A driver may not have been ready at boot, and a card may have been plugged in.
void Supervisor::detect_again_if_due(const Situation& situation) {
  if (workshop_.options.overrides.device == "cpu" || situation.uptime < next_detection_ || detection_.valid()) return;
  const bool has_new_card = std::ranges::any_of(situation.pc.gpus, [&](const auto& reading) {
    return std::ranges::find(devices_, reading.first, key_of) == devices_.end();
  });
  // Listing the Vulkan devices wakes them.
  const bool is_due = next_repetition_ && situation.uptime >= *next_repetition_ && !situation.pc.on_battery &&
                      !cpu().verdict.game_running;
  if (!has_new_card && !is_due) return;
  next_detection_ = situation.uptime + detection_rest_seconds;
  next_repetition_.reset();
  start_detection();
}

void Supervisor::update_why_no_gpu(const Preferences& preferences, std::vector<std::string>& log_lines) {
  const bool uses_gpu = std::ranges::any_of(
      devices_, [&](const Device& device) { return device.info.gpu && is_enabled(device.info, preferences); });
  const std::string reason = uses_gpu ? "" : why_no_default_gpu_;
  if (!reason.empty() && reason != why_no_gpu_) log_lines.push_back(reason);
  const std::scoped_lock lock(mutex_);
  why_no_gpu_ = reason;
}

// Before any work starts, so its writes delay no yielding.
void Supervisor::settle_units_without_device(const std::set<std::string>& workers) {
  try {
    for (const SharedMembership& project : workshop_.projects.all()) {
      for (HistoryEntry& entry : project->units_without_device(workers)) {
        HeldUnit(workshop_, *project, std::move(entry))
            .settle(outcome::interrupted, translate("work", "Lullwork ended before the unit did.").text());
      }
    }
  } catch (const Error& error) {
    workshop_.log(error.what());
  }
}

bool Supervisor::is_enabled(const DeviceInfo& device, const Preferences& preferences) const {
  const RunOverrides& overrides = workshop_.options.overrides;
  if (!device.usable()) return false;
  if (overrides.device != "auto") return overrides.device == device.id;
  const bool stands_in = !device.gpu && !why_no_gpu_.empty() && (overrides.cpu_without_gpu || workshop_.is_cpu_lent());
  return stands_in || preferences.uses(device);
}

// An ordinary desktop loads an integrated GPU as a game loads a card, so one that is switched off is not watched.
std::vector<Gpu> Supervisor::system_gpus(const Preferences& preferences) const {
  std::vector<Gpu> gpus;
  for (const Device& device : devices_) {
    const std::optional<Gpu>& gpu = device.info.gpu;
    if (gpu && gpu->is_read_by_system() && (gpu->kind == CardKind::discrete || is_enabled(device.info, preferences)))
      gpus.push_back(*gpu);
  }
  return gpus;
}

Situation Supervisor::shared_situation(PcWatcher& watcher) {
  if (workshop_.settings.refresh()) {
    if (const std::string problem = workshop_.settings.problem(); !problem.empty()) workshop_.log(problem);
    workshop_.configure_link();
    wake();
    workshop_.options.on_change();
  }
  Situation situation{.preferences = workshop_.settings.current(), .has_project = false};
  Preferences& preferences = situation.preferences;
  preferences.always = preferences.always || workshop_.options.overrides.always;
  for (const SharedMembership& project : workshop_.projects.all()) {
    situation.has_project = situation.has_project || workshop_.is_wanted(*project);
    situation.disk.used += project->disk_bytes();
  }
  situation.disk.free = free_bytes_at(workshop_.home.folder());

  const bool could_work = situation.has_project && preferences.pause != Pause::until_resumed;
  situation.pc = watcher.look({preferences.yield_to, could_work || workshop_.watched, system_gpus(preferences)});
  situation.uptime = uptime_.seconds();
  situation.unix_seconds = unix_time();
  situation.local = local_time(situation.unix_seconds);
  workshop_.usage.add_traffic(situation.local.day, workshop_.link.take_bytes_moved());
  situation.bytes_this_month = workshop_.usage.bytes_in_month(situation.local.day);
  return situation;
}

bool Supervisor::look(PcWatcher& watcher) {
  const Situation situation = shared_situation(watcher);
  detect_again_if_due(situation);
  const std::map<std::string, int64_t> started = started_.minutes_left(situation.uptime);
  bool changed =
      std::exchange(started_minutes_, started) != started || !ready_ || idle_source_ != situation.pc.idle_source;
  bool busy = false;
  bool wanted_awake = false;
  const bool had_device = !ready_ || std::ranges::any_of(devices_, &Device::enabled);
  std::vector<std::string> lines;
  update_why_no_gpu(situation.preferences, lines);
  for (Device& device : devices_) {
    changed = judge(device, situation, lines) || changed;
    if (!device.worker) continue;
    const Activity activity = combined(device.worker->status(), device.verdict).activity;
    busy = busy || device.worker->has_trainer() || activity > Activity::waiting;
    wanted_awake = wanted_awake || activity >= Activity::waiting;
  }
  if (had_device && why_no_gpu_.empty() && std::ranges::none_of(devices_, &Device::enabled))
    lines.push_back(translate("policy", "Every device is switched off.").text());
  // Only now, since a write may wait for the disk while another device's trainer should end.
  for (const std::string& line : lines) workshop_.log(line);
  last_look_ = situation.uptime;
  const bool may_use_network = cpu().verdict.may_use_network;
  watcher.keep_awake(wanted_awake && !situation.pc.on_battery);
  if (!may_use_network_.exchange(may_use_network) && may_use_network) workshop_.ask_for_news.ring();
  {
    const std::scoped_lock lock(mutex_);
    ready_ = true;
    idle_source_ = situation.pc.idle_source;
    disk_ = situation.disk;
  }
  if (changed) workshop_.options.on_change();
  return busy;
}

// While a card sleeps or is not being read, what was last known of it holds.
std::string Supervisor::temperature_note_of(const Device& device, const Situation& situation) {
  const std::optional<Gpu>& gpu = device.info.gpu;
  if (!gpu || !device.info.usable()) return "";
  const auto found = situation.pc.gpus.find(gpu->uuid);
  if (found != situation.pc.gpus.end() && !found->second.asleep) return temperature_note(device.info, found->second);
  return gpu->can_be_read() ? device.temperature_note : temperature_note(device.info, {});
}

// Returns whether the view has changed.
bool Supervisor::judge(Device& device, Situation situation, std::vector<std::string>& log_lines) {
  const RunOverrides& overrides = workshop_.options.overrides;
  const auto found = situation.pc.gpus.find(device.info.key());
  const GpuReading reading = found == situation.pc.gpus.end() ? GpuReading() : found->second;
  if (device.worker && device.worker->has_trainer()) device.trained_at = situation.uptime;
  situation.device = device.info;
  situation.enabled = is_enabled(device.info, situation.preferences);
  situation.started_projects = started_projects(device.info);
  situation.holds_unit = device.worker && device.worker->holds_unit();
  situation.seconds_untrained = situation.uptime - device.trained_at;
  situation.memory = device.verdict.memory;
  situation.chosen_pace = overrides.pace;
  const std::string temperature = temperature_note_of(device, situation);
  if (overrides.rehearsal) blind_for_rehearsal(situation);
  Verdict verdict = decide(situation);
  verdict.pace = std::clamp(verdict.pace, 0.01, 1.0);

  if (device.worker) {
    device.worker->obey(verdict, situation.disk);
    // A longer gap is a PC that slept.
    const double seconds = std::min(situation.uptime - last_look_, idle_look_seconds);
    if (device.worker->status().activity == Activity::training)
      workshop_.usage.add_training(situation.local.day, seconds, reading.watts);
  }
  // The one project of this run is about to be joined, or has just ended.
  const bool is_passing = verdict.hold == PauseReason::no_project && !overrides.only_project.empty();
  if (situation.enabled && !verdict.may_train() && !is_passing && (verdict.hold != device.verdict.hold || !ready_)) {
    log_lines.push_back(formatted("{}: {}{}", device.info.name, verdict.sentence,
                                  verdict.hold == PauseReason::idleness_unknown ? " The option --always does that." : ""));
  }

  if (situation.enabled && !device.enabled && !device.info.advice.empty())
    log_lines.push_back(formatted("{}: {}", device.info.name, device.info.advice));
  if (situation.enabled && !temperature.empty() && temperature != device.temperature_note)
    log_lines.push_back(formatted("{}: {}", device.info.name, temperature));

  const auto shown = [](const GpuReading& any) {
    return std::tie(any.load_percent, any.celsius, any.watts, any.power_percent);
  };
  const bool changed = temperature != device.temperature_note || verdict.sentence != device.verdict.sentence ||
                       verdict.others_sentence != device.verdict.others_sentence ||
                       situation.enabled != device.enabled || verdict.game_running != device.verdict.game_running ||
                       (workshop_.watched && shown(reading) != shown(device.reading));
  const std::scoped_lock lock(mutex_);
  device.enabled = situation.enabled;
  device.verdict = verdict;
  device.reading = reading;
  device.temperature_note = temperature;
  return changed;
}

}  // namespace lullwork
