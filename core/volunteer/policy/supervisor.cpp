#include "core/volunteer/policy/supervisor.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/text/translation.h"

namespace lullwork {
namespace {

constexpr double busy_poll_seconds = 0.2;
constexpr double idle_poll_seconds = 2;

constexpr auto key_of = [](const auto& device) { return device.info.key(); };

// The owner waits for a rehearsal at this very PC, so the policy sees only the card's temperature and free memory.
void adapt_for_rehearsal(PolicyInput& input) {
  const auto found = input.pc.gpus.find(input.device.key());
  const GpuReading own = found == input.pc.gpus.end() ? GpuReading() : found->second;
  input.pc = {.gpus = {{input.device.key(), {.celsius = own.celsius, .free_memory_bytes = own.free_memory_bytes}}}};
  input.preferences.intensity = Intensity::full;
  input.preferences.always = true;
  input.preferences.disk_gb = 1e6;
}

// The decision takes precedence, since it is newer than the worker's last status.
WorkStatus combined(WorkStatus work, const PolicyDecision& decision) {
  if (decision.may_train()) {
    if (work.sentence.empty()) return {Activity::connecting, translate("policy", "Starting.").text()};
    if (!decision.sentence.empty()) work.sentence += " " + decision.sentence;
    return work;
  }
  if (work.activity == Activity::uploading && decision.may_upload) return work;
  return {Activity::paused, decision.sentence, work.project, work.unit};
}

}  // namespace

Supervisor::Supervisor(VolunteerContext& volunteer, std::function<void(bool)> allow_sharing)
    : volunteer_(volunteer),
      allow_sharing_(std::move(allow_sharing)),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

Supervisor::~Supervisor() {
  thread_ = {};
  // All workers are stopped first, so that no trainer runs on while another device releases its lease.
  for (const Device& device : devices_) {
    if (device.worker) device.worker->request_stop();
  }
}

void Supervisor::describe(VolunteerView& view) const {
  const std::scoped_lock lock(mutex_);
  view.ready = ready_;
  view.why_no_gpu = why_no_gpu_;
  view.idle_source = idle_source_;
  view.idle_time = idle_time_;
  view.user_is_away = user_is_away_;
  view.free_disk_bytes = disk_.free;
  view.sentence = translate("policy", "Looking at this PC.").text();
  if (!ready_) return;
  view.pause_reason = why_no_gpu_.empty() ? PauseReason::switched_off : PauseReason::unusable;
  view.sentence = why_no_gpu_.empty() ? translate("policy", "Every device is switched off.").text() : why_no_gpu_;
  view.game_running = cpu().decision.game_running;
  for (ProjectView& project : view.projects) project.donation = donation_to(project, view.preferences);
  bool any_enabled = false;
  for (const Device& device : devices_) {
    const WorkStatus work = combined(device.worker ? device.worker->status() : WorkStatus(), device.decision);
    std::vector<std::string> notes = {device.temperature_note, device.worker ? device.worker->fallback_sentence() : "",
                                      device.info.advice};
    std::erase(notes, "");
    view.devices.push_back({device.info, device.enabled, device.decision.pause_reason, device.reading, work, notes});
    if (!device.enabled || (std::exchange(any_enabled, true) && work.activity <= view.activity)) continue;
    view.activity = work.activity;
    view.pause_reason = device.decision.pause_reason;
    view.sentence = work.sentence;
    view.wait_cause = work.wait_cause;
    view.retry_time = work.retry_time;
    view.details = work.details;
  }
}

DonationView Supervisor::donation_to(const ProjectView& project, const Preferences& preferences) const {
  const PublicKey& key = project.joined.invite.project_key;
  const SharedMembership membership = volunteer_.projects.find(key);
  if (!membership || !volunteer_.is_wanted(*membership)) return {};
  DonationView best{.sentence = why_no_gpu_.empty()
                                    ? translate("policy", "Every device is switched off.").text()
                                    : translate("policy", "No GPU can train, and the CPU is switched off.").text()};
  for (const Device& device : devices_) {
    if (!device.worker || !device.enabled || !volunteer_.is_wanted(*membership, device.info)) continue;
    std::string obstacle = membership->problem_of(device.info.key());
    if (obstacle.empty()) obstacle = why_unable(device, project, preferences);
    const PolicyDecision& decision = device.decision;
    const PauseReason pause_reason = decision.pause_reason_of(key);
    if (!obstacle.empty()) {
      if (!best.has_device) best.sentence = obstacle;
    } else if (pause_reason == PauseReason::none) {
      best = {.has_device = true};
    } else if (!best.has_device || (best.pause_reason != PauseReason::none && pause_reason > best.pause_reason)) {
      best = {true, pause_reason, decision.may_train() ? decision.others_sentence : decision.sentence};
    }
  }
  const std::map<PublicKey, int64_t> started = manual_starts_.minutes_left(uptime_.seconds());
  if (best.has_device && started.contains(key)) best.started_minutes_left = started.at(key);
  return best;
}

// A device learns a project's needs only once it may work, so until then the project's own figures count.
std::string Supervisor::why_unable(const Device& device, const ProjectView& project,
                                   const Preferences& preferences) const {
  std::string reason = device.worker->why_unfit_for(project.joined.invite.project_key);
  if (!reason.empty() || !project.status || device.decision.may_train_for(project.joined.invite.project_key))
    return reason;
  return why_project_does_not_fit(project.status->costs, device.info, 0, preferences, disk_, project.disk_bytes);
}

void Supervisor::work_now_for(const PublicKey& project, bool wanted) {
  wanted ? manual_starts_.start(project, uptime_.seconds()) : manual_starts_.end(project);
  volunteer_.wake_supervisor.notify();
}

std::set<PublicKey> Supervisor::started_projects(const DeviceInfo& device) const {
  std::set<PublicKey> keys;
  for (const SharedMembership& project : volunteer_.projects.all()) {
    if (started_minutes_.contains(project->key()) && volunteer_.is_wanted(*project, device))
      keys.insert(project->key());
  }
  return keys;
}

void Supervisor::wake() {
  volunteer_.wake_supervisor.notify();
  volunteer_.wake_status_poller.notify();
  const std::scoped_lock lock(mutex_);
  for (const Device& device : devices_) {
    if (device.worker) device.worker->wake();
  }
}

void Supervisor::run(const std::stop_token& stop) {
  detector_.start();
  const std::unique_ptr<PcWatcher> watcher = volunteer_.options.edges.watch_pc();
  detector_.wait();
  while (!stop.stop_requested()) {
    bool soon = false;
    try {
      add_detected_devices();
      soon = poll(*watcher);
    } catch (const std::exception& error) {
      volunteer_.log(formatted("Could not look at this PC. {}", error.what()));
      // No device may train while the PC's state is unknown.
      allow_sharing_(false);
      for (const Device& device : devices_) {
        if (device.worker) device.worker->apply({.pause_reason = PauseReason::idleness_unknown}, {});
      }
    }
    volunteer_.wake_supervisor.wait(soon || detector_.is_pending() ? busy_poll_seconds : idle_poll_seconds, stop);
  }
  watcher->keep_awake(false);
}

void Supervisor::add_detected_devices() {
  const std::optional<DeviceDetector::Detection> found = detector_.take(uptime_.seconds());
  if (!found) return;
  why_no_default_gpu_ = found->why_no_gpu;
  const RunOverrides& overrides = volunteer_.options.overrides;
  std::set<std::string> workers;
  for (const DeviceInfo& info : found->devices) {
    if (info.usable() && (!overrides.names_device() || overrides.device == info.id)) workers.insert(info.key());
  }
  if (devices_.empty()) settle_units_without_device(workers);

  const std::scoped_lock lock(mutex_);
  for (const DeviceInfo& info : found->devices) {
    auto device = std::ranges::find(devices_, info.key(), key_of);
    if (device == devices_.end()) device = devices_.emplace(devices_.end());
    if (device->worker) continue;
    device->info = info;
    if (workers.contains(info.key())) device->worker = std::make_unique<DeviceWorker>(volunteer_, info);
  }
  std::ranges::stable_partition(devices_, [](const Device& device) { return device.info.gpu.has_value(); });
}

void Supervisor::detect_again_if_due(const PolicyInput& input) {
  const bool has_new_card = std::ranges::any_of(input.pc.gpus, [&](const auto& reading) {
    return std::ranges::find(devices_, reading.first, key_of) == devices_.end();
  });
  const bool may_wake_gpus = !input.pc.on_battery && !cpu().decision.game_running;
  detector_.start_again_if_due(input.uptime, has_new_card, may_wake_gpus);
}

void Supervisor::update_why_no_gpu(const Preferences& preferences, std::vector<std::string>& log_lines) {
  const bool uses_gpu = std::ranges::any_of(
      devices_, [&](const Device& device) { return device.info.gpu && is_enabled(device.info, preferences); });
  const std::string reason = uses_gpu ? "" : why_no_default_gpu_;
  if (!reason.empty() && reason != why_no_gpu_) log_lines.push_back(reason);
  const std::scoped_lock lock(mutex_);
  why_no_gpu_ = reason;
}

// This runs before any work starts, so its writes cannot delay giving a GPU back.
void Supervisor::settle_units_without_device(const std::set<std::string>& workers) {
  try {
    for (const SharedMembership& project : volunteer_.projects.all()) {
      for (HistoryEntry& entry : project->units_without_device(workers)) {
        LeasedUnit(volunteer_, *project, std::move(entry))
            .settle(UnitOutcome::interrupted, translate("work", "Lullwork ended before the unit did.").text());
      }
    }
  } catch (const Error& error) {
    volunteer_.log(error.what());
  }
}

bool Supervisor::is_enabled(const DeviceInfo& device, const Preferences& preferences) const {
  const RunOverrides& overrides = volunteer_.options.overrides;
  if (!device.usable()) return false;
  if (overrides.names_device()) return overrides.device == device.id;
  const bool stands_in = !device.gpu && !why_no_gpu_.empty() && (overrides.cpu_without_gpu || volunteer_.is_cpu_lent());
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

PolicyInput Supervisor::shared_input(PcWatcher& watcher) {
  if (volunteer_.settings.refresh()) {
    if (const std::string problem = volunteer_.settings.problem(); !problem.empty()) volunteer_.log(problem);
    volunteer_.configure_network();
    wake();
    volunteer_.options.on_change();
  }
  PolicyInput input{.preferences = volunteer_.settings.current(), .has_project = false};
  Preferences& preferences = input.preferences;
  preferences.always = preferences.always || volunteer_.options.overrides.always;
  for (const SharedMembership& project : volunteer_.projects.all()) {
    input.has_project = input.has_project || volunteer_.is_wanted(*project);
    input.disk.used += project->disk_bytes();
  }
  input.disk.free = free_bytes_at(volunteer_.home.folder());

  const bool could_work = input.has_project && preferences.pause != Pause::until_resumed;
  input.pc = watcher.poll({preferences.yield_to, could_work || volunteer_.watched, system_gpus(preferences)});
  input.is_chatting = FolderLock::is_held(volunteer_.home.chat_folder());
  input.uptime = uptime_.seconds();
  input.unix_seconds = unix_time();
  input.local = local_time(input.unix_seconds);
  volunteer_.usage.add_traffic(input.local.day, volunteer_.network.take_bytes_moved());
  input.bytes_this_month = volunteer_.usage.bytes_in_month(input.local.day);
  return input;
}

bool Supervisor::record_idleness(const PolicyInput& input) {
  const double left = (input.preferences.idle_minutes * 60) - input.pc.idle_seconds.value_or(0);
  const bool is_away = input.pc.idle_seconds && left <= 0;
  const int64_t idle_time = input.pc.idle_seconds && !is_away ? input.unix_seconds + std::llround(left) : 0;
  const std::scoped_lock lock(mutex_);
  // Rounding alone moves the time by a second, which must not make the countdown stutter.
  const bool has_moved = std::abs(idle_time - idle_time_) > 1;
  if (has_moved) idle_time_ = idle_time;
  return std::exchange(user_is_away_, is_away) != is_away || (has_moved && volunteer_.watched);
}

bool Supervisor::poll(PcWatcher& watcher) {
  const PolicyInput input = shared_input(watcher);
  detect_again_if_due(input);
  const std::map<PublicKey, int64_t> started = manual_starts_.minutes_left(input.uptime);
  bool changed = std::exchange(started_minutes_, started) != started || !ready_ || idle_source_ != input.pc.idle_source;
  changed = record_idleness(input) || changed;
  bool busy = false;
  bool wanted_awake = volunteer_.is_hosting;
  const bool had_device = !ready_ || std::ranges::any_of(devices_, &Device::enabled);
  std::vector<std::string> lines;
  update_why_no_gpu(input.preferences, lines);
  for (Device& device : devices_) {
    changed = apply_policy(device, input, lines) || changed;
    if (!device.worker) continue;
    const Activity activity = combined(device.worker->status(), device.decision).activity;
    busy = busy || device.worker->has_trainer() || activity > Activity::waiting;
    wanted_awake = wanted_awake || activity >= Activity::waiting;
  }
  // Sharing stops whenever training does. A game on any card stops it, since a busy uplink spoils an online game.
  const bool shares = input.preferences.share_with_peers && cpu().decision.may_upload &&
                      std::ranges::any_of(devices_, [](const Device& device) { return device.decision.may_train(); });
  allow_sharing_(shares);
  if (had_device && why_no_gpu_.empty() && std::ranges::none_of(devices_, &Device::enabled))
    lines.push_back(translate("policy", "Every device is switched off.").text());
  // The lines are logged only now, since a write may wait for the disk while another device's trainer should end.
  for (const std::string& line : lines) volunteer_.log(line);
  last_poll_ = input.uptime;
  const bool may_use_network = cpu().decision.may_use_network;
  may_transfer_ = cpu().decision.may_upload;
  watcher.keep_awake(wanted_awake && !input.pc.on_battery);
  if (!may_use_network_.exchange(may_use_network) && may_use_network) volunteer_.wake_status_poller.notify();
  {
    const std::scoped_lock lock(mutex_);
    ready_ = true;
    idle_source_ = input.pc.idle_source;
    disk_ = input.disk;
  }
  if (changed) volunteer_.options.on_change();
  return busy || shares;
}

// While a card sleeps or is not being read, its last note stays.
std::string Supervisor::temperature_note_of(const Device& device, const PolicyInput& input) {
  const std::optional<Gpu>& gpu = device.info.gpu;
  if (!gpu || !device.info.usable()) return "";
  const auto found = input.pc.gpus.find(gpu->uuid);
  if (found != input.pc.gpus.end() && !found->second.asleep) return temperature_note(device.info, found->second);
  return gpu->can_be_read() ? device.temperature_note : temperature_note(device.info, {});
}

bool Supervisor::apply_policy(Device& device, PolicyInput input, std::vector<std::string>& log_lines) {
  const RunOverrides& overrides = volunteer_.options.overrides;
  const auto found = input.pc.gpus.find(device.info.key());
  const GpuReading reading = found == input.pc.gpus.end() ? GpuReading() : found->second;
  if (device.worker && device.worker->has_trainer()) device.trained_at = input.uptime;
  input.device = device.info;
  input.enabled = is_enabled(device.info, input.preferences);
  input.started_projects = started_projects(device.info);
  input.holds_unit = device.worker && device.worker->holds_unit();
  input.is_training = device.worker && device.worker->status().activity == Activity::training;
  input.seconds_untrained = input.uptime - device.trained_at;
  input.state = device.decision.state;
  input.chosen_pace = overrides.pace;
  const std::string temperature = temperature_note_of(device, input);
  if (overrides.rehearsal) adapt_for_rehearsal(input);
  PolicyDecision decision = decide(input);
  decision.pace = std::clamp(decision.pace, 0.01, 1.0);

  if (device.worker) {
    device.worker->apply(decision, input.disk);
    // A longer gap between two polls means that the PC slept.
    const double seconds = std::min(input.uptime - last_poll_, idle_poll_seconds);
    const SharedMembership project = volunteer_.projects.find(device.worker->status().project);
    if (input.is_training && project && !project->is_practice())
      volunteer_.usage.add_training(input.local.day, seconds, reading.watts);
  }
  // It is not worth logging that this run's only project is about to be joined, or has just ended.
  const bool is_transient = decision.pause_reason == PauseReason::no_project && !overrides.only_project.empty();
  if (input.enabled && !decision.may_train() && !is_transient &&
      (decision.pause_reason != device.decision.pause_reason || !ready_)) {
    log_lines.push_back(
        formatted("{}: {}{}", device.info.name, decision.sentence,
                  decision.pause_reason == PauseReason::idleness_unknown ? " The option --always does that." : ""));
  }

  if (input.enabled && !device.enabled && !device.info.advice.empty())
    log_lines.push_back(formatted("{}: {}", device.info.name, device.info.advice));
  if (input.enabled && !temperature.empty() && temperature != device.temperature_note)
    log_lines.push_back(formatted("{}: {}", device.info.name, temperature));

  const auto shown = [](const GpuReading& any) {
    return std::tie(any.load_percent, any.celsius, any.watts, any.power_percent);
  };
  const bool changed = temperature != device.temperature_note || decision.sentence != device.decision.sentence ||
                       decision.others_sentence != device.decision.others_sentence || input.enabled != device.enabled ||
                       decision.game_running != device.decision.game_running ||
                       (volunteer_.watched && shown(reading) != shown(device.reading));
  const std::scoped_lock lock(mutex_);
  device.enabled = input.enabled;
  device.decision = decision;
  device.reading = reading;
  device.temperature_note = temperature;
  return changed;
}

}  // namespace lullwork
